// One walk. It carries a pc, sp and fp from frame to frame at three speeds:
//
//   FastPath::runChain   from one compiled function to the next
//   FastPath::run        over frames whose rule is cached and simple
//   Walker::step         over anything, one frame at a time
//
// The few rules that need another register get it from a full set, which is
// left behind at the last context and catches up only then.
#ifndef FPCHAIN_UNWIND_WALKER_H
#define FPCHAIN_UNWIND_WALKER_H

#include "unwind/FastPath.h"
#include "unwind/Guess.h"
#include "unwind/Install.h"
#include "unwind/Published.h"
#include "unwind/Trace.h"

namespace fpchain::unwind {

template <const Machine &M> class Walker {
public:
  [[gnu::always_inline]] Walker(AddressSpace &Space, Memory Stack,
                                const Trace &To, ThreadLinks Links)
      : Space(Space), Stack(Stack), To(To), Out(To.Pcs), Last(To.end()),
        Links(Links), LinkMemory(Stack) {}

  /// The caller fills these in, and then takes one of the ways to start.
  Registers &registers() { return Full; }

  /// Ends the walk after the frame that holds this address.
  void stopAt(Word Address) { StopAnchor = Address; }

  /// The first entry is the pc of the registers.
  fpchain_walk_result fromInterrupt() {
    start(true);
    Granules =
        M.DwarfVg && Full.has(M.vgColumn()) ? Full.Values[M.vgColumn()] : 0;
    return emitHere(FPCHAIN_ENTRY_EXACT_PC) ? run() : result();
  }

  /// The registers are those of a live function, which is left out. \p Fast
  /// has come \p Steps frames from it, and may have emitted some.
  [[gnu::always_inline]] fpchain_walk_result fromCall(const FastPath<M> &Fast,
                                                      size_t Steps) {
    start(false);
    if (Steps)
      advanceTo(Fast, Steps);
    return run();
  }

private:
  static constexpr Word Nowhere = ~Word(0);

  [[gnu::always_inline]] void start(bool Exact) {
    FullSite = Here = {Full.Values[M.Pc], Exact};
    StackEntry = Sp = Full.Values[M.Sp];
    Fp = fullFp();
  }

  [[gnu::always_inline]] void advanceTo(const FastPath<M> &Fast, size_t Steps) {
    Behind += Steps;
    Out = Fast.Out;
    Here.Pc = Fast.Pc;
    Sp = Fast.Sp;
    Fp = Fast.Fp;
  }

  Word fullFp() const { return Full.has(M.Fp) ? Full.Values[M.Fp] : UnknownFp; }
  fpchain_walk_result result() const { return {size_t(Out - To.Pcs), End}; }

  fpchain_walk_result run();
  template <bool IsBiased> Rule runCached();

  // Each of these returns false once it has set End.
  bool step(Rule R);
  bool stepSimple(Rule R);
  bool stepComplex();
  bool stepOverInstaller();
  bool stepWithLostFp(Rule R);
  bool stepOverSignal(Rule R);
  bool stepToResumer();
  bool stepUndescribed(Rule::Kind Kind);
  bool stepOnTrust(fpchain_end Why);
  bool moveTo(Site Caller, Word CallerSp, Word CallerFp, bool MayLeave);
  bool spliceBelow(Word CallerSp);
  bool emit(Word Pc, fpchain_entry Kind, Word FrameSp);
  bool emitHere(fpchain_entry Kind);
  bool end(fpchain_end Why);

  Outcome apply(const FrameRules &Rules, Registers &R);
  bool catchUp();
  bool findCallerSp(Site Caller, Word CallerFp, Word &CallerSp);
  void restartFrom(Site S, Word NewSp, Word NewFp);
  void recover(Registers &Into);
  Rule ruleAt(Site S);
  void markExact();
  bool markTrusted();
  void enterStack();
  void findNextFrame(Word From);
  Word linked(Word Address, Word Index) {
    return LinkMemory.wordAt(Address, Index, M.WordBytes);
  }

  /// No record can be here, so the fast path stops at it.
  static constexpr Word UnknownFp = 0xbad;

  AddressSpace &Space;
  Memory Stack;
  const Trace &To;
  Word *Out, *Last;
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

  /// Out, just after the last entry of two kinds that may prove wrong: one
  /// taken on trust, and the caller of an interrupted frame.
  Word *AfterTrusted = nullptr, *AfterInterrupted = nullptr;
  Word InterruptedSp, InterruptedFp;

  /// SVE's vector length, once it is known.
  Word Granules = 0;

  const ThreadLinks Links;
  /// Fibers and interpreted frames may lie anywhere, so they have a window of
  /// their own.
  Memory LinkMemory;
  Word InFiber = 0;
  Span FiberStack;
  /// The innermost interpreted frame that has not been emitted, and the first
  /// from there on that belongs to this stack.
  Word Unspliced = 0, NextFrame = 0;
  Word NextAnchor = Nowhere, StopAnchor = Nowhere;
};

template <const Machine &M>
template <bool IsBiased>
[[gnu::always_inline]] inline Rule Walker<M>::runCached() {
  const Bytes &Window = Stack.window();
  Word Limit = NextAnchor < Window.End ? NextAnchor : Window.End;
  Limit = StopAnchor < Limit && StopAnchor >= Sp ? StopAnchor : Limit;
  if (Sp < Window.Begin || Limit < PageBytes)
    return Rule::Missing;
  FastPath<M> Fast{&Space.Cache, Here.Pc, Sp,    Fp,
                   Out,          Last,    Limit, IsBiased ? Window.Bias : 0};
  Rule R = Fast.run(KnownLibrary(Library));
  if (uint8_t *Kinds = To.Kinds)
    for (size_t I = Out - To.Pcs, Count = Fast.Out - To.Pcs; I < Count; ++I)
      Kinds[I] = FPCHAIN_ENTRY_RETURN_ADDRESS;
  advanceTo(Fast, Fast.Out - Out);
  return R;
}

template <const Machine &M> fpchain_walk_result Walker<M>::run() {
  if (Links.Fiber || Links.Frames) {
    Unspliced = Links.Frames;
    enterStack();
  }
  const bool OnlyPcs = !To.Sps && !To.Recovered;
  for (;;) {
    Rule R = Rule::Missing;
    if (Here.Exact && Full.FaultedAtPc)
      R = Rule::NotFetched;
    else if (!Here.Exact && OnlyPcs)
      R = FPCHAIN_LIKELY(!Stack.window().Bias) ? runCached<false>()
                                               : runCached<true>();
    if (R.kind() == Rule::Outermost && !InFiber)
      break;
    if (R.kind() == Rule::Missing) {
      R = ruleAt(Here);
      // Where one compiled frame has missed the caches, so will its callers.
      if (R.kind() == Rule::FromFp && OnlyPcs && !Here.Exact &&
          Space.Cache.Chain.holds(Here.Pc, Library.saltOf(Here.Pc)))
        learnChainAhead(M, Space, Stack, Fp, Last - Out, Library);
    }
    if (!step(R))
      break;
  }
  return result();
}

} // namespace fpchain::unwind

#include "unwind/Links.h"
#include "unwind/Step.h"
#include "unwind/Trust.h"

#endif
