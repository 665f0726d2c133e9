// One walk. It carries a pc, sp and fp from frame to frame at three speeds:
//
//   FastPath::runChain   from one compiled function to the next
//   FastPath::run        over frames whose rule is cached and simple
//   Walker::step         over anything, one frame at a time
//
// The few rules that need another register get it from a full set, which is
// left behind at the last context and catches up only then.
#ifndef FPCHAIN_WALK_WALKER_H
#define FPCHAIN_WALK_WALKER_H

#include "walk/FastPath.h"
#include "walk/Thread.h"

namespace fpchain::walk {

/// SIZE_MAX is a fair way to say that a buffer is large enough. The end may
/// wrap round, since it is only compared for equality.
inline void **endOf(void **Pcs, size_t Max) {
  constexpr size_t Most = SIZE_MAX / sizeof *Pcs;
  return reinterpret_cast<void **>(addressOf(Pcs) +
                                   (Max < Most ? Max : Most) * sizeof *Pcs);
}

class Walker {
public:
  /// Fibers and interpreted frames come from \p Thread, unless it is null.
  Walker(Memory Stack, const ThreadState *Thread, void **Pcs, uint8_t *Kinds,
         size_t Max)
      : Stack(Stack), Thread(Thread), First(Pcs), Out(Pcs),
        Last(endOf(Pcs, Max)), Kinds(Kinds) {}

  /// Walks from the caller of the function that this is inlined into, which
  /// must not end in a tail call.
  [[gnu::always_inline]] fpchain_walk_result fromCaller() {
    captureOwnFrame();
    return run();
  }

  /// The same, from where that function has come with the fast path.
  [[gnu::always_inline]] fpchain_walk_result fromCaller(const FastPath &Fast) {
    captureOwnFrame();
    if (Fast.Out != Out)
      advanceTo(Fast);
    return run();
  }

  /// As fromCaller, but leaves out that caller, which is part of the runtime.
  [[gnu::always_inline]] fpchain_walk_result fromCallersCaller() {
    captureOwnFrame();
    Here.Pc = arch::stripSignature(load<Word>(Fp + arch::ReturnAddressOffset));
    Fp = load<Word>(Fp + arch::PreviousFpOffset);
    Behind = 1;
    return run();
  }

  fpchain_walk_result fromContext(const void *Context);

  /// Ends the walk after the frame that holds this address.
  void stopAt(Word Address) { StopAnchor = Address; }

private:
  static constexpr Word Nowhere = ~Word(0);

  [[gnu::always_inline]] void captureOwnFrame() {
    Fp = addressOf(__builtin_frame_address(0));
    Full.Known = arch::capture(Full.Values);
    Here = {Full.Values[arch::Pc], false};
    FullSite = {Here.Pc, false};
    StackEntry = Sp = Full.Values[arch::Sp];
  }

  [[gnu::always_inline]] void advanceTo(const FastPath &Fast) {
    Behind += Fast.Out - Out;
    Out = Fast.Out;
    Here.Pc = Fast.Pc;
    Sp = Fast.Sp;
    Fp = Fast.Fp;
  }

  fpchain_walk_result run();
  template <bool IsCopy> Rule runCached();

  // Each of these returns false once it has set End.
  bool step(Rule R);
  bool stepSimple(Rule R);
  bool stepComplex();
  bool stepOverSignal(Rule R);
  bool stepToResumer();
  bool moveTo(Site Caller, Word CallerSp, Word CallerFp, bool MayLeave);
  bool spliceBelow(Word Address);
  bool emit(Word Pc, fpchain_entry Kind);
  bool end(fpchain_end Why);

  bool catchUp();
  Rule ruleAt(Site S);
  void markExact();
  void enterStack();
  void findNextFrame(const fpchain_frame *From);

  Memory Stack;
  const ThreadState *Thread;
  void **First, **Out, **Last;
  uint8_t *Kinds;
  fpchain_end End = FPCHAIN_END_COMPLETE;

  /// The current frame, whose pc has been emitted.
  Site Here;
  Word Sp, Fp;
  KnownLibrary Library;

  /// All known registers of the frame that is Behind steps back.
  Registers Full;
  Site FullSite;
  size_t Behind = 0;

  /// The sp at which the walk entered the stack that it is on.
  Word StackEntry;
  /// Steps that do not raise sp could loop. Brent's method watches them.
  size_t Jumps = 0;
  Word MarkedPc = 0, MarkedSp = 0;

  const Fiber *InFiber = nullptr;
  /// The innermost interpreted frame that has not been emitted, and the first
  /// from there on that belongs to this stack.
  const fpchain_frame *Unspliced = nullptr, *NextFrame = nullptr;
  Word NextAnchor = Nowhere, StopAnchor = Nowhere;
  /// The last readable memory in which such a frame was found.
  Span FrameMemory;
};

} // namespace fpchain::walk

#endif
