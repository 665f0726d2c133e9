// Facts about the process that never change, found on first use.
#ifndef FPCHAIN_WALK_PROCESS_H
#define FPCHAIN_WALK_PROCESS_H

#include "walk/Bytes.h"

namespace fpchain::walk {

struct Process {
  Word ProgramHeaders, ProgramHeaderCount;
  Word Loader;   ///< Its ELF header, or 0 in a static program.
  Word Vdso;     ///< Its ELF header, or 0.
  Word StackTop; ///< Above every frame of the first thread.
};

const Process &process();

/// Where the program's .eh_frame is, by the section headers in its file. GCC
/// links static programs without the PT_GNU_EH_FRAME that would say so.
Span unindexedEhFrame(Word Bias);

bool isMusl();

/// Whether a call of \p Target hands a thread's result to musl. Its start-up
/// code has no unwind tables, and is known by that call.
bool isMuslExit(Word Target);

} // namespace fpchain::walk

#endif
