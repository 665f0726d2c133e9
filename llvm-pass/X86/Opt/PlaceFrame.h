// Shrink-wraps each piece of a frame by itself.
//
// LLVM moves the whole prologue to one block and the whole epilogue to another,
// or leaves them. Here the record, the stack area and each saved register get a
// region of their own, with any number of ways in and out. Under `all` the
// record's region is the whole function, and the rest still sinks.
#ifndef FPCHAIN_X86_OPT_PLACEFRAME_H
#define FPCHAIN_X86_OPT_PLACEFRAME_H

#include "X86/Opt/Frame.h"

namespace fpchain::x86 {

/// Gives \p MF the frame \p F that was removed from it.
void placeFrame(llvm::MachineFunction &MF, Frame F, bool AlwaysLinked,
                const Machine &X86);

} // namespace fpchain::x86

#endif
