// This process, as the unwinder's address space.
#ifndef FPCHAIN_WALK_PROCESS_H
#define FPCHAIN_WALK_PROCESS_H

#include "Native.h"
#include "unwind/AddressSpace.h"
#include "unwind/Published.h"

#pragma GCC visibility push(hidden)

extern "C" fpchain::unwind::Published fpchain_published;

// For a variable that a first walk reads and then writes. In .bss that would
// take two page faults; the loader has already written to .data.
#define FPCHAIN_IN_TOUCHED_PAGE [[gnu::section(".data")]]

namespace fpchain::walk {

/// Asks the kernel whether the page of \p Address can be read.
bool isReadable(Word Address);

/// No method takes a lock.
class OwnSpace final : public AddressSpace {
public:
  using AddressSpace::AddressSpace;

  bool view(Span Wanted, Bytes &Window) override;
  bool findModule(Word Pc, Module &Found) override;
  bool hidesCode(Word Pc) override { return !isReadable(Pc); }
  bool mayBeCode(Word Pc) override;
  bool isRegistered(Word Pc) override;
  Word vectorGranules() override;
};

extern Caches OwnCaches;
extern OwnSpace ThisProcess;

/// The word of the registry that holds the bit of \p Pc, or null.
uint32_t *findRegistryWord(Word Pc);

/// Facts that never change, found on first use.
struct Process {
  Word ProgramHeaders, ProgramHeaderCount;
  Word Loader;   ///< Its ELF header, or 0 in a static program.
  Word Vdso;     ///< Its ELF header, or 0.
  Word StackTop; ///< Above every frame of the first thread.
};

const Process &process();

/// Where the program's .eh_frame is, by the section headers in its file.
Span unindexedEhFrame(Word Bias);

} // namespace fpchain::walk

#pragma GCC visibility pop

#endif
