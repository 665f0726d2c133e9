// The last steps of libgcc's throw, during which its own tables mislead.
//
// To install a handler's registers, _Unwind_RaiseException and its kin copy
// them over those that they saved on entry, and then return. From that copy on,
// the slots of the return address and the frame register are not the caller's.
//
// Under EHABI they unwind the saved registers in place, a frame at a time, and
// keep no copy of the return address.
#ifndef FPCHAIN_UNWIND_INSTALL_H
#define FPCHAIN_UNWIND_INSTALL_H

#include "unwind/Describe.h"

namespace fpchain::unwind {

/// Whether the copy may have begun at \p S, whose rules are \p R and \p Rules.
/// It spoils \p Rules.
bool isInstalling(const Machine &M, const Module &Mod, Site S, Rule R,
                  FrameRules &Rules);

/// The true return address of such a frame, or 0.
Word findInstallersCaller(const Machine &M, Memory &Stack, Span Frame,
                          Word ReturnSlot);

/// How far the frame register lies above sp at \p S, going by the size of the
/// frame at the function's first call. An alloca makes it wrong.
bool findFpAboveSp(const Machine &M, const Module &Mod, Site S, Word &Distance);

/// Infers from that a frame register whose saved copy has been lost, or gives
/// 0. After an alloca, a stale record could pass for the true one.
Word inferLostFp(const Machine &M, AddressSpace &Space, Memory &Stack, Site S,
                 Word Sp);

/// The frame of an EHABI entry point: two words, and then r0 to r15.
constexpr Rule EhabiEntryFrame = {Rule::FromSp, 72, -8};

/// Whether such a frame still has the registers with which it was entered.
bool isUntouched(const Machine &M, Memory &Stack, Word Sp);

} // namespace fpchain::unwind

#endif
