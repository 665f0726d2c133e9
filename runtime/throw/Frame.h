// A frame's registers, and the two steps of a throw that C++ cannot express.
// Each arch/*/Throw.S has them for one architecture.
#ifndef FPCHAIN_THROW_FRAME_H
#define FPCHAIN_THROW_FRAME_H

#include "Native.h"
#include "throw/Exception.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

using walk::Native;

/// The columns of the callee-saved registers other than the frame register.
constexpr uint64_t SavedColumns =
    Native.CalleeSaved & ~(uint64_t(1) << Native.Fp);
constexpr unsigned SavedCount = __builtin_popcountll(SavedColumns);

/// As they are when the frame's call has returned.
struct Position {
  Word Fp, Sp, Pc;
};

struct Frame : Position {
  /// In the order of their columns.
  Word Saved[SavedCount];
};

extern "C" {
// Each function of the ABI that unwinds is a stub, which calls one of these
// with its arguments and its caller's frame. If that returns, nothing has been
// changed, and the stub jumps to the result as if it had been called instead.
void *__fpchain_throw(void *Object, const std::type_info *Type,
                      Destructor Destroy, Frame &Caller);
void *__fpchain_rethrow(Word, Word, Word, Frame &Caller);
void *__fpchain_rethrow_pointer(void *const *Pointer, Word, Word,
                                Frame &Caller);
void *__fpchain_resume(UnwindHeader *Exception, Word, Word, Frame &Caller);

/// Enters a landing pad of \p Target with \p Sp.
///
/// The unwind table switches to the target's stack before any register does.
/// The frame register is the last but one to change, and sp the last: in the
/// other order the chain would begin below sp, where a signal may overwrite it.
[[noreturn]] void __fpchain_land(UnwindHeader *Exception, long Selector,
                                 const Frame &Target, Word Sp, Word LandingPad);
}

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
