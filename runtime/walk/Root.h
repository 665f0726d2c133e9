// The C library's frames at the root of a thread. Every whole stack ends in
// them, and their look-ups depend on each other, so they would cost as much as
// 25 frames of the chain. Remembered, they are a few independent loads.
//
// Past the first, each frame here is found from sp, so its place follows from
// the pcs before it. If the slots still hold those pcs, a walk would find them.
#ifndef FPCHAIN_WALK_ROOT_H
#define FPCHAIN_WALK_ROOT_H

#include "walk/Process.h"

namespace fpchain::walk {

class Root {
public:
  static constexpr unsigned MaxFrames = 4;

  /// Emits the callers of a frame and returns their number, or returns 0.
  [[gnu::always_inline]] unsigned replay(Word Pc, Word Fp, Word *Out,
                                         size_t Room) const {
    unsigned Seen = Version;
    fence();
    unsigned N = Count;
    if (Seen % 2 || Pc != FirstPc || Fp != FirstFp || N > Room)
      return 0;
    Word Difference = 0;
#pragma unroll
    for (const Frame &F : Frames)
      Difference |= load<Word>(F.Slot) ^ F.Contents;
    if (Difference)
      return 0;
#pragma unroll
    for (unsigned I = 0; I < MaxFrames; ++I)
      if (I < N)
        Out[I] = Native.StripSignature(Frames[I].Contents) & ~Native.ModeBits;
    fence();
    return Seen == Version ? N : 0;
  }

  /// Takes a frame from which cached rules have just led to the thread's start.
  [[gnu::noinline]] void remember(Word Pc, Word Fp, Span Stack) {
    if (Version % 2)
      return;
    ++Version;
    fence();
    FirstPc = Pc;
    FirstFp = Fp;
    Word Cfa = Fp;
    unsigned N = 0;
    Rule R = OwnCaches.Rules.find(Pc, false, 0);
    for (; N < MaxFrames && R.kind() == (N ? Rule::FromSp : Rule::FromFp);
         ++N) {
      Cfa += R.offset();
      Word Slot = Cfa + R.returnSlot();
      if (!Stack.contains(Slot, sizeof(Word)))
        break;
      // Unused entries repeat the last, so that replay needs no count to check.
      for (unsigned I = N; I < MaxFrames; ++I)
        Frames[I] = {Slot, load<Word>(Slot)};
      R = OwnCaches.Rules.find(Native.StripSignature(Frames[N].Contents), false,
                               0);
    }
    Count = N;
    if (!N || R.kind() != Rule::Outermost)
      FirstFp = 0;
    fence();
    ++Version;
  }

private:
  static void fence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

  struct Frame {
    Word Slot, Contents;
  };

  /// Odd during a change, which a signal handler may interrupt or make.
  unsigned Version = 0;
  unsigned Count = 0;
  Word FirstPc = 0, FirstFp = 0;
  Frame Frames[MaxFrames] = {};
};

} // namespace fpchain::walk

#endif
