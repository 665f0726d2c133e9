// A process can hold several copies of the sampler: one linked into the
// program, one that a library built with -p brought, one that `fpchain record`
// preloaded. Only the first in load order is used.
//
// Symbols cannot settle that, since a program need not export any. So each copy
// has an ELF note that leads to its entry points.
#ifndef FPCHAIN_RUNTIME_PROFILE_OWNER_H
#define FPCHAIN_RUNTIME_PROFILE_OWNER_H

#include "Target.h"
#include "formats/Elf.h"

#include <link.h>

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Copies of different releases meet here. Entries are only ever added,
/// and the note says which there are.
struct Sampler {
  int (*Start)(const char *Path);
  int (*Stop)();
  /// Starts unless it ever has, and warns if it cannot.
  void (*StartOnce)();
  /// A new thread calls this before anything else.
  void (*EnterThread)();
  int (*SwapSignalStack)(const stack_t *New, stack_t *Old);
  /// Makes a system call while the sampler has no thread of its own.
  long (*CallAlone)(long Number, long First, long Second);

  // From version 2. See Wrappers.h for the first three.
  void (*ShieldSmallStacks)();
  void (*WrapAction)(int Signal, struct sigaction *Action);
  void (*UnwrapAction)(struct sigaction *Action);
  /// The limit on pending signals is about to change.
  void (*LimitSignals)(uint64_t Limit);
  uint64_t Mark;
};

constexpr uint64_t SamplerMark = 0xd3a5'7c19'e86b'42f7;

struct Owner {
  const Sampler *Entry;
  const char *ObjectName; // empty for the program
  uint32_t Version;
};

/// This object's own copy, if it has one.
extern "C" [[gnu::weak]] const Sampler fpchain_sampler;

inline bool isLoaded(const dl_phdr_info &Object, uintptr_t Address,
                     size_t Bytes) {
  for (unsigned I = 0; I != Object.dlpi_phnum; ++I) {
    const ElfW(Phdr) &S = Object.dlpi_phdr[I];
    uintptr_t Offset = Address - Object.dlpi_addr - S.p_vaddr;
    if (S.p_type == PT_LOAD && (S.p_flags & PF_R) && Offset < S.p_filesz &&
        Bytes <= S.p_filesz - Offset)
      return true;
  }
  return false;
}

/// patchelf moves a note and leaves the distance in it, so \p Hint may be any
/// address. The table is then sought among the object's data.
inline const Sampler *findTable(const dl_phdr_info &Object, uintptr_t Hint) {
  auto At = [](uintptr_t Address) {
    const auto *Table = reinterpret_cast<const Sampler *>(Address);
    return Table->Mark == SamplerMark ? Table : nullptr;
  };
  if (Hint % alignof(Sampler) == 0 && isLoaded(Object, Hint, sizeof(Sampler)) &&
      At(Hint))
    return At(Hint);
  for (unsigned I = 0; I != Object.dlpi_phnum; ++I) {
    const ElfW(Phdr) &S = Object.dlpi_phdr[I];
    if (S.p_type != PT_LOAD || !(S.p_flags & PF_W))
      continue;
    uintptr_t Begin = Object.dlpi_addr + S.p_vaddr;
    for (uintptr_t Next = Begin & -alignof(Sampler);
         Next + sizeof(Sampler) <= Begin + S.p_filesz; Next += alignof(Sampler))
      if (At(Next))
        return At(Next);
  }
  return nullptr;
}

inline Owner findOwner() {
  auto Search = [](dl_phdr_info *Object, size_t, void *Result) {
    using namespace formats;
    for (unsigned I = 0; I != Object->dlpi_phnum; ++I) {
      const ElfW(Phdr) &Segment = Object->dlpi_phdr[I];
      Word Begin = Object->dlpi_addr + Segment.p_vaddr;
      // When GNU strip removes a note, it leaves the segment at address 0.
      if (Segment.p_type != PT_NOTE ||
          !isLoaded(*Object, Begin, Segment.p_memsz))
        continue;
      Notes All({{Begin, Begin + Segment.p_memsz}, 0}, Segment.p_align);
      for (Note N; All.next(N);) {
        if (N.Type != 1 || !N.isNamed("fpchain-sampler"))
          continue;
        Cursor Fields(N.Descriptor);
        Word Hint = N.Descriptor.Begin + Fields.read<int32_t>();
        uint32_t Version = Fields.done() ? 1 : Fields.read<uint32_t>();
        const Sampler *Entry = Version == 1
                                   ? reinterpret_cast<const Sampler *>(Hint)
                                   : findTable(*Object, Hint);
        if (!Entry)
          continue;
        *static_cast<Owner *>(Result) = {Entry, Object->dlpi_name, Version};
        return 1;
      }
    }
    return 0;
  };
  // A linker script or strip may have discarded the notes.
  Owner Found = {&fpchain_sampler, nullptr, 2};
  dl_iterate_phdr(Search, &Found);
  return Found;
}

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
