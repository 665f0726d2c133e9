// The two halves of a raise that C++ cannot express. Each arch/*/Raise.S has
// them for one architecture, along with fpchain_push_handler itself.
#ifndef FPCHAIN_RUNTIME_RAISE_JUMP_H
#define FPCHAIN_RUNTIME_RAISE_JUMP_H

#include "fpchain/raise.h"

#pragma GCC visibility push(hidden)

namespace fpchain::raising {

/// The words with which a struct fpchain_handler begins. The callee-saved
/// registers follow.
struct [[gnu::may_alias]] Handler {
  void *Value;
  Handler *Previous;
  uintptr_t Sp, Pc; // as they are when fpchain_push_handler has returned
};

/// Prints the stack, given the return address into the function that raised and
/// the backtrace that was recorded before a re-raise, and exits.
[[noreturn]] void exitUncaught(void *Value, void *Raiser, void *const *Earlier,
                               size_t Depth);

extern "C" {
/// fpchain_push_handler saves the registers and jumps here.
int fpchain_link_handler(Handler *H);

/// Returns 1 from the fpchain_push_handler that filled in H.
///
/// The frame register is switched first and sp last. In the other order it
/// would point at records below sp, which a signal may overwrite. The unwind
/// table switches to the handler's stack before any register does.
[[noreturn]] void fpchain_jump_to_handler(const Handler *H);
}

} // namespace fpchain::raising

#pragma GCC visibility pop

#endif
