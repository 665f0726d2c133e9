// The entry points of a walk.
#include "walk/Internal.h"
#include "walk/Walker.h"

using namespace fpchain::walk;

// A walk from the caller starts at the frame of one of these functions.
#define HAS_OWN_FRAME [[gnu::noinline, clang::disable_tail_calls]]

/// Whether the fast path alone has ended the walk.
[[gnu::noinline]] static bool finishWithRules(FastPath &Shared) {
  FastPath Fast = Shared;
  bool Complete = Fast.runRules({}).kind() == Rule::Outermost;
  if (Complete && size_t(Fast.Out - Shared.Out) <= Root::MaxFrames)
    ThisThread.Start.remember(Shared.Pc, Shared.Fp, ThisThread.Stack);
  Shared = Fast;
  return Complete || Fast.Out == Fast.Last;
}

HAS_OWN_FRAME size_t fpchain_backtrace(void **Pcs, size_t Max) {
  // Setting up a Walker costs as much as ten frames, and most walks need none.
  const ThreadState &T = ThisThread;
  Word Fp = addressOf(__builtin_frame_address(0));
  FastPath Fast{0, Fp, Fp, Pcs, endOf(Pcs, Max), T.Stack.End, 0};
  if (FPCHAIN_LIKELY(Fp >= T.Stack.Begin && Fp < T.Stack.End &&
                     !(addressOf(T.Frames) | addressOf(T.Innermost)))) {
    Fast.runChain(0);
    size_t Count = Fast.Out - Pcs;
    if (Fast.Out == Fast.Last)
      return Count;
    if (unsigned More = T.Start.replay(Fast.Pc, Fast.Fp, Fast.Out, Max - Count))
      return Count + More;
    FastPath Rest = Fast;
    if (finishWithRules(Rest))
      return Rest.Out - Pcs;
    Fast = Rest;
  }
  return Walker(liveMemory(), &T, Pcs, nullptr, Max).fromCaller(Fast).count;
}

size_t fpchain_backtrace_context(const void *Context, void **Pcs, size_t Max) {
  return Walker(liveMemory(), &ThisThread, Pcs, nullptr, Max)
      .fromContext(Context)
      .count;
}

HAS_OWN_FRAME fpchain_walk_result fpchain_walk(const void *Context, void **Pcs,
                                               uint8_t *Kinds, size_t Max) {
  Walker W(liveMemory(), &ThisThread, Pcs, Kinds, Max);
  return Context ? W.fromContext(Context) : W.fromCaller();
}

fpchain_walk_result fpchain_walk_copy(const void *Context, const void *Copy,
                                      size_t Size, uintptr_t Address,
                                      void **Pcs, uint8_t *Kinds, size_t Max) {
  Memory Stack({Address, Address + Size}, Copy);
  return Walker(Stack, nullptr, Pcs, Kinds, Max).fromContext(Context);
}

HAS_OWN_FRAME fpchain_walk_result fpchain::walkUpTo(uintptr_t Anchor,
                                                    void **Pcs, size_t Max) {
  Walker W(liveMemory(), &ThisThread, Pcs, nullptr, Max);
  W.stopAt(Anchor);
  return W.fromCallersCaller();
}

const char *fpchain_end_name(fpchain_end End) {
  switch (End) {
  case FPCHAIN_END_COMPLETE:
    return "complete";
  case FPCHAIN_END_BUFFER_FULL:
    return "buffer full";
  case FPCHAIN_END_UNKNOWN_CODE:
    return "unknown code";
  case FPCHAIN_END_CORRUPT:
    return "corrupt";
  case FPCHAIN_END_COPY_EXHAUSTED:
    return "copy exhausted";
  }
  return "invalid";
}
