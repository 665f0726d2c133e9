// Alternates between the fast path and the general step.
#include "walk/Walker.h"

namespace fpchain::walk {

template <bool IsCopy> [[gnu::always_inline]] inline Rule Walker::runCached() {
  Word Limit = Stack.window().End;
  Limit = NextAnchor < Limit ? NextAnchor : Limit;
  Limit = StopAnchor < Limit && StopAnchor >= Sp ? StopAnchor : Limit;
  if (Sp < Stack.window().Begin || Limit < PageBytes)
    return Rule::Missing;
  FastPath Fast{Here.Pc, Sp, Fp, Out, Last, Limit, IsCopy ? Stack.bias() : 0};
  Rule R = Fast.run(KnownLibrary(Library));
  if (Kinds)
    for (size_t I = Out - First, Count = Fast.Out - First; I < Count; ++I)
      Kinds[I] = FPCHAIN_ENTRY_RETURN_ADDRESS;
  advanceTo(Fast);
  return R;
}

fpchain_walk_result Walker::run() {
  if (Thread && (Thread->Innermost || Thread->Frames)) {
    Unspliced = Thread->Frames;
    enterStack();
  }
  for (;;) {
    Rule R = Rule::Missing;
    if (!Here.Exact)
      R = FPCHAIN_LIKELY(!Stack.isCopy()) ? runCached<false>()
                                          : runCached<true>();
    if (R.kind() == Rule::Outermost && !InFiber)
      break;
    if (!step(R.kind() == Rule::Missing ? ruleAt(Here) : R))
      break;
  }
  return {static_cast<size_t>(Out - First), End};
}

fpchain_walk_result Walker::fromContext(const void *Context) {
  if (!Context)
    return {0, FPCHAIN_END_CORRUPT};
  arch::readContext(Full.Values, [&](Word Offset) {
    return load<Word>(addressOf(Context) + Offset);
  });
  Full.markAllKnown();
  Here = {Full.Values[arch::Pc], true};
  FullSite = {Here.Pc, true};
  StackEntry = Sp = Full.Values[arch::Sp];
  Fp = Full.Values[arch::Fp];
  if (!emit(Here.address(), FPCHAIN_ENTRY_EXACT_PC))
    return {0, End};
  return run();
}

} // namespace fpchain::walk
