// The last steps of libgcc's throw, during which its own tables mislead.
//
// To install a handler's registers, _Unwind_RaiseException and its kin copy them
// over those that they saved on entry, and then return. From that copy on, the
// slots of the return address and of the frame register are not the caller's.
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

/// The frame register of the frame at \p S, whose saved copy has been lost, or
/// 0. Its chain must lead to \p Later, which took the place of that copy.
Word findLostFp(const Machine &M, AddressSpace &Space, Memory &Stack, Site S,
                Word Sp, Word Later);

} // namespace fpchain::unwind

#endif
