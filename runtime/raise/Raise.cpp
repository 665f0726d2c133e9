// Each thread's stack of handlers, and its recorded backtrace.
#include "Jump.h"
#include "walk/Internal.h"

#include <atomic>

using namespace fpchain::raising;

namespace {

struct ThreadState {
  Handler *Newest;
  void **Pcs;
  size_t Max, Depth;
};

thread_local ThreadState Current;

[[noreturn, gnu::always_inline]] inline void raiseFromCaller(void *Value) {
  ThreadState &State = Current;
  Handler *H = State.Newest;
  if (__builtin_expect(!H, false))
    exitUncaught(Value, __builtin_return_address(0), State.Pcs, State.Depth);
  if (__builtin_expect(State.Depth < State.Max, false))
    State.Depth += fpchain::walkUpTo(H->Sp, State.Pcs + State.Depth,
                                     State.Max - State.Depth)
                       .count;
  H->Value = Value;
  State.Newest = H->Previous;
  fpchain_jump_to_handler(H);
}

} // namespace

int fpchain::raising::fpchain_link_handler(Handler *H) {
  H->Previous = Current.Newest;
  // A signal handler may raise, and must find the handler complete.
  std::atomic_signal_fence(std::memory_order_release);
  Current.Newest = H;
  return 0;
}

[[gnu::nothrow]] void fpchain_pop_handler(fpchain_handler *Public) {
  Current.Newest = reinterpret_cast<Handler *>(Public)->Previous;
}

[[gnu::nothrow]] void fpchain_raise(void *Value) {
  Current.Depth = 0;
  raiseFromCaller(Value);
}

[[gnu::nothrow]] void fpchain_reraise(void *Value) { raiseFromCaller(Value); }

void fpchain_record_raises(void **Pcs, size_t Max) {
  Current.Pcs = Pcs;
  Current.Max = Pcs ? Max : 0;
  Current.Depth = 0;
}

size_t fpchain_raise_depth() { return Current.Depth; }

fpchain_handler *fpchain_swap_handlers(fpchain_handler *Newest) {
  Handler *Old = Current.Newest;
  Current.Newest = reinterpret_cast<Handler *>(Newest);
  return reinterpret_cast<fpchain_handler *>(Old);
}
