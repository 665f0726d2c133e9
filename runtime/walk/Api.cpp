// The entry points of a walk.
#include "unwind/Walker.h"
#include "walk/Internal.h"
#include "walk/Thread.h"

using namespace fpchain::walk;

// A walk from the caller starts at the frame of one of these functions.
#define HAS_OWN_FRAME [[gnu::noinline, clang::disable_tail_calls]]

namespace {

using OwnWalker = Walker<Native>;
using OwnFastPath = FastPath<Native>;

Trace traceTo(void **Pcs, uint8_t *Kinds, size_t Max) {
  return {reinterpret_cast<Word *>(Pcs), Kinds, Max};
}

/// At the frame of the function that this is inlined into.
[[gnu::always_inline]] inline OwnFastPath fastPathHere(const Trace &To) {
  Word Fp = addressOf(__builtin_frame_address(0));
  return {&OwnCaches, 0, Fp, Fp, To.Pcs, To.end(), ThisThread.Stack.End, 0};
}

/// \p Fast has come \p Steps frames from the function that this is inlined
/// into, which must not end in a tail call.
[[gnu::always_inline]] inline fpchain_walk_result
walkFromHere(const Trace &To, const OwnFastPath &Fast, size_t Steps,
             Word Anchor = ~Word(0)) {
  OwnWalker W(ThisProcess, liveMemory(), To, ThisThread.Links);
  Registers &R = W.registers();
  capture(R.Values);
  R.Known = (Native.CalleeSaved & Native.generalColumns()) |
            uint64_t(1) << Native.Sp | uint64_t(1) << Native.Pc;
  W.stopAt(Anchor);
  return W.fromCall(Fast, Steps);
}

fpchain_walk_result walkFromContext(const void *Context, Memory Stack,
                                    const Trace &To, ThreadLinks Links) {
  if (!Context)
    return {0, FPCHAIN_END_CORRUPT};
  OwnWalker W(ThisProcess, Stack, To, Links);
  W.registers().restore(Native, Native.InContext, [&](Word Index) {
    return load<Word>(addressOf(Context) + Index * sizeof(Word));
  });
  return W.fromInterrupt();
}

/// Whether the fast path alone has ended the walk.
[[gnu::noinline]] bool finishWithRules(OwnFastPath &Shared) {
  OwnFastPath Fast = Shared;
  bool Complete = Fast.runRules({}).kind() == Rule::Outermost;
  if (Complete && size_t(Fast.Out - Shared.Out) <= Root::MaxFrames)
    ThisThread.Start.remember(Shared.Pc, Shared.Fp, ThisThread.Stack);
  Shared = Fast;
  return Complete || Fast.Out == Fast.Last;
}

/// Whether the fast path may start at \p Fp, with nothing to splice in.
[[gnu::always_inline]] inline bool isPlainFrame(Word Fp) {
  const ThreadState &T = ThisThread;
  return Fp >= T.Stack.Begin && Fp < T.Stack.End &&
         !(T.Links.Frames | T.Links.Fiber);
}

/// Fills the caches, so that even a process's first walk takes the fast path.
[[gnu::noinline, gnu::cold]] bool prepareFirstWalk(Word Fp, size_t Max) {
  FPCHAIN_IN_TOUCHED_PAGE static bool Done;
  if (__atomic_load_n(&Done, __ATOMIC_RELAXED))
    return false;
  __atomic_store_n(&Done, true, __ATOMIC_RELAXED);
  KnownLibrary None;
  learnChainAhead(Native, ThisProcess, liveMemory(), Fp, Max, None, true);
  return isPlainFrame(Fp);
}

} // namespace

HAS_OWN_FRAME size_t fpchain_backtrace(void **Pcs, size_t Max) {
  // Setting up a Walker costs as much as ten frames, and most walks need none.
  const ThreadState &T = ThisThread;
  Word Fp = addressOf(__builtin_frame_address(0));
  bool IsPlain = FPCHAIN_LIKELY(isPlainFrame(Fp)) || prepareFirstWalk(Fp, Max);
  // Only now does the thread know where its stack ends.
  OwnFastPath Fast = fastPathHere(traceTo(Pcs, nullptr, Max));
  Word *First = Fast.Out;
  if (IsPlain) {
    Fast.runChain(0);
    size_t Count = Fast.Out - First;
    if (Fast.Out == Fast.Last)
      return Count;
    if (unsigned More = T.Start.replay(Fast.Pc, Fast.Fp, Fast.Out, Max - Count))
      return Count + More;
    OwnFastPath Rest = Fast;
    if (finishWithRules(Rest))
      return Rest.Out - First;
    Fast = Rest;
  }
  return walkFromHere(traceTo(Pcs, nullptr, Max), Fast, Fast.Out - First).count;
}

size_t fpchain_backtrace_context(const void *Context, void **Pcs, size_t Max) {
  return walkFromContext(Context, liveMemory(), traceTo(Pcs, nullptr, Max),
                         ThisThread.Links)
      .count;
}

HAS_OWN_FRAME fpchain_walk_result fpchain_walk(const void *Context, void **Pcs,
                                               uint8_t *Kinds, size_t Max) {
  Trace To = traceTo(Pcs, Kinds, Max);
  return Context ? walkFromContext(Context, liveMemory(), To, ThisThread.Links)
                 : walkFromHere(To, fastPathHere(To), 0);
}

fpchain_walk_result fpchain_walk_copy(const void *Context, const void *Copy,
                                      size_t Size, uintptr_t Address,
                                      void **Pcs, uint8_t *Kinds, size_t Max) {
  return walkFromContext(Context, Memory(Bytes::of(Copy, Size, Address)),
                         traceTo(Pcs, Kinds, Max), {});
}

HAS_OWN_FRAME fpchain_walk_result fpchain::walkUpTo(uintptr_t Anchor,
                                                    void **Pcs, size_t Max) {
  // It leaves out its caller, which is part of the runtime.
  Trace To = traceTo(Pcs, nullptr, Max);
  OwnFastPath Fast = fastPathHere(To);
  Fast.Pc =
      Native.StripSignature(load<Word>(Fast.Fp + Native.ReturnAddressOffset));
  Fast.Fp = load<Word>(Fast.Fp + Native.PreviousFpOffset);
  return walkFromHere(To, Fast, 1, Anchor);
}

fpchain_walk_result fpchain::walkInto(const void *Context, const Trace &To) {
  return walkFromContext(Context, liveMemory(), To, ThisThread.Links);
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
