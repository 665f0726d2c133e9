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
};

struct Owner {
  const Sampler *Entry = nullptr;
  const char *ObjectName = nullptr; // empty for the program
  uint32_t Version = 0;
};

inline Owner findOwner() {
  auto Search = [](dl_phdr_info *Object, size_t, void *Result) {
    using namespace formats;
    for (unsigned I = 0; I != Object->dlpi_phnum; ++I) {
      const ElfW(Phdr) &Segment = Object->dlpi_phdr[I];
      if (Segment.p_type != PT_NOTE)
        continue;
      Word Begin = Object->dlpi_addr + Segment.p_vaddr;
      Notes All({{Begin, Begin + Segment.p_memsz}, 0}, Segment.p_align);
      for (Note N; All.next(N);) {
        if (N.Type != 1 || !N.isNamed("fpchain-sampler"))
          continue;
        Cursor Fields(N.Descriptor);
        Word Entry = N.Descriptor.Begin + Fields.read<int32_t>();
        *static_cast<Owner *>(Result) = {
            reinterpret_cast<const Sampler *>(Entry), Object->dlpi_name,
            Fields.done() ? 1 : Fields.read<uint32_t>()};
        return 1;
      }
    }
    return 0;
  };
  Owner Found;
  dl_iterate_phdr(Search, &Found);
  return Found;
}

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
