// The part of Walker that follows fibers and splices in interpreted frames.
#ifndef FPCHAIN_UNWIND_LINKS_H
#define FPCHAIN_UNWIND_LINKS_H

#include "unwind/Walker.h"

namespace fpchain::unwind {

/// A damaged list may be a cycle.
constexpr unsigned MaxSkippedLinks = 1 << 16;

template <const Machine &M> bool Walker<M>::stepToResumer() {
  if (!InFiber)
    return end(FPCHAIN_END_COMPLETE);
  // Only the rule of fpchain_enter_fiber knows where its caller's sp was.
  Rule Own =
      ruleAt({linked(InFiber, FPCHAIN_WORD_OF(Fiber, Resumer.Pc)), false});
  Word CallerSp = linked(InFiber, FPCHAIN_WORD_OF(Fiber, Resumer.Fp)) +
                  (Own.kind() == Rule::FromFp ? Own.offset() : M.recordEnd());
  Word Return = linked(InFiber, FPCHAIN_WORD_OF(Fiber, Resumer.CallerPc));
  if (!Return)
    return end(FPCHAIN_END_CORRUPT);
  restartFrom({M.StripSignature(Return), false}, CallerSp,
              linked(InFiber, FPCHAIN_WORD_OF(Fiber, Resumer.CallerFp)));
  StackEntry = Nowhere;
  return moveTo(FullSite, CallerSp, fullFp(), true);
}

/// Each fiber has its own list of interpreted frames.
template <const Machine &M> void Walker<M>::enterStack() {
  Word Now = Links.Fiber;
  for (unsigned I = 0; Now; ++I) {
    FiberStack = {linked(Now, FPCHAIN_WORD_OF(Fiber, Stack.Begin)),
                  linked(Now, FPCHAIN_WORD_OF(Fiber, Stack.End))};
    if (FiberStack.contains(Sp, 0))
      break;
    Now = I < MaxSkippedLinks ? linked(Now, FPCHAIN_WORD_OF(Fiber, Outer)) : 0;
  }
  if (Now != InFiber)
    Unspliced =
        Now ? linked(Now, FPCHAIN_WORD_OF(Fiber, Frames)) : Links.Frames;
  InFiber = Now;
  findNextFrame(Unspliced);
}

/// Passes over frames that are not on the part of the stack still to be walked:
/// those of a signal handler, and those that a longjmp has left behind.
template <const Machine &M> void Walker<M>::findNextFrame(Word From) {
  constexpr Word FrameBytes =
      sizeof(fpchain_frame) / sizeof(Word) * M.WordBytes;
  NextAnchor = Nowhere;
  for (unsigned I = 0; From && I < MaxSkippedLinks; ++I) {
    if (From % M.WordBytes || !LinkMemory.cover(From, FrameBytes))
      return;
    Word Anchor = linked(From, FPCHAIN_WORD_OF(fpchain_frame, anchor));
    if (Anchor >= StackEntry) {
      NextFrame = From;
      NextAnchor = Anchor;
      return;
    }
    From = linked(From, FPCHAIN_WORD_OF(fpchain_frame, previous));
  }
}

template <const Machine &M> bool Walker<M>::spliceBelow(Word CallerSp) {
  while (NextAnchor < CallerSp) {
    if (!emit(linked(NextFrame, FPCHAIN_WORD_OF(fpchain_frame, pc)),
              FPCHAIN_ENTRY_INTERPRETED, CallerSp))
      return false;
    Unspliced = linked(NextFrame, FPCHAIN_WORD_OF(fpchain_frame, previous));
    findNextFrame(Unspliced);
  }
  return true;
}

} // namespace fpchain::unwind

#endif
