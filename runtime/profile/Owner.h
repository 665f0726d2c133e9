// A process can hold several copies of the sampler: one linked into the
// program, one that a library built with -p brought, one that `fpchain record`
// preloaded. Only the first in load order is used.
//
// Symbols cannot settle that, since a program need not export any. So each copy
// has an ELF note that leads to its entry points.
#ifndef FPCHAIN_RUNTIME_PROFILE_OWNER_H
#define FPCHAIN_RUNTIME_PROFILE_OWNER_H

#include "BuildId.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Copies of different releases meet here. A change needs a new note type.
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
};

struct Owner {
  const Sampler *Entry = nullptr;
  const char *ObjectName = nullptr; // empty for the program
};

inline Owner findOwner() {
  struct Note {
    ElfW(Nhdr) Header;
    char Name[16];
    int32_t ToSampler;
  };
  auto Search = [](dl_phdr_info *Object, size_t, void *Result) {
    for (unsigned I = 0; I != Object->dlpi_phnum; ++I) {
      const ElfW(Phdr) &Segment = Object->dlpi_phdr[I];
      if (Segment.p_type != PT_NOTE)
        continue;
      for (uint64_t At = 0; At + sizeof(Note) <= Segment.p_memsz;) {
        const auto &N = *reinterpret_cast<const Note *>(
            Object->dlpi_addr + Segment.p_vaddr + uintptr_t(At));
        if (N.Header.n_type == 1 && N.Header.n_namesz == sizeof N.Name &&
            sameBytes(N.Name, "fpchain-sampler", sizeof N.Name)) {
          uintptr_t Entry =
              reinterpret_cast<uintptr_t>(&N.ToSampler) + N.ToSampler;
          *static_cast<Owner *>(Result) = {
              reinterpret_cast<const Sampler *>(Entry), Object->dlpi_name};
          return 1;
        }
        At += noteBytes(N.Header, Segment);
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
