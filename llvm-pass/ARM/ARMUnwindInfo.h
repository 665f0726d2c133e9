// LLVM gives ARM code EHABI tables, which hold only at calls, and a
// .debug_frame that knows nothing of epilogues. This adds an .eh_frame that is
// exact at every instruction. Exceptions go on using EHABI.
#ifndef FPCHAIN_ARM_ARMUNWINDINFO_H
#define FPCHAIN_ARM_ARMUNWINDINFO_H

#include "ARM/ARMFrameState.h"

namespace llvm {
class AsmPrinter;
} // namespace llvm

namespace fpchain::arm {

/// Keeps the if-converter from predicating what changes the way to unwind: no
/// table can depend on the flags. A conditional `pop {..., pc}` is unaffected.
void keepFramesUnconditional(const Frame &F);

/// Replaces LLVM's call-frame directives, and the notes, with exact ones.
void describeFrame(const Frame &F, const FrameAnalysis &Analysis);
void removeNotes(const Frame &F);

/// The printer derives .setfp only for LLVM's own frame register. This takes
/// the links of a swapped function away from it, for attachUnwindInfo.
void takeOverLinks(const Frame &F);

void attachUnwindInfo(llvm::AsmPrinter &Printer, const ISA &I);

} // namespace fpchain::arm

#endif
