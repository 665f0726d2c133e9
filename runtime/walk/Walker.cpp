// The fast paths of a walk. Step.cpp has the general one.
#include "walk/Walker.h"

namespace fpchain::walk {
namespace {

#define LIKELY(Condition) __builtin_expect(!!(Condition), 1)

/// How far above its record a frame may keep a local variable.
constexpr Word MaxBytesAboveRecord = arch::RecordEndsFrame ? 0 : 256;

void *entryFor(Word Pc) {
  return reinterpret_cast<void *>(Pc & ~arch::ModeBits);
}

/// Follows links from one compiled function to the next. It stops at the last
/// such frame, not after it, because only that frame's rule knows where the sp
/// of a foreign caller is. The record at \p Fp is readable, as is any up to
/// \p MaxFp.
[[gnu::always_inline]] inline void runChain(Word &Pc, Word &Fp, void **&Out,
                                            void **Last, Word MaxFp, Word Bias,
                                            uint32_t Salt) {
  while (LIKELY(Out != Last)) {
    Word Next = load<Word>(Fp + Bias + arch::PreviousFpOffset);
    Word Return =
        arch::stripSignature(load<Word>(Fp + Bias + arch::ReturnAddressOffset));
    if (!LIKELY(Next > Fp) || !LIKELY(Next <= MaxFp) ||
        !LIKELY(CachedChain.holds(Return, Salt)))
      return;
    *Out++ = entryFor(Return);
    Pc = Return;
    Fp = Next;
  }
}

} // namespace

/// Goes as far as it can without a call, and returns the cached rule, if any,
/// of the frame at which it stops.
template <bool IsCopy> [[gnu::always_inline]] inline Rule Walker::runCached() {
  Word Pc = Here.Pc, Sp = this->Sp, Fp = this->Fp;
  void **Out = this->Out;
  const Word Bias = IsCopy ? Stack.bias() : 0;
  // Frames that end at or below Limit are readable and hold no anchor.
  Word Limit = Stack.window().End;
  Limit = NextAnchor < Limit ? NextAnchor : Limit;
  Limit = StopAnchor < Limit && StopAnchor >= Sp ? StopAnchor : Limit;
  if (Sp < Stack.window().Begin || Limit < PageBytes)
    return Rule::Missing;
  const Word MaxFp = Limit - arch::RecordEnd - MaxBytesAboveRecord;

  Rule R = Rule::Missing;
  for (;;) {
    uint32_t Salt = Library.saltOf(Pc);
    if (CachedChain.holds(Pc, Salt) && Fp <= MaxFp &&
        Fp >= Sp - arch::RecordBegin)
      runChain(Pc, Fp, Out, Last, MaxFp, Bias, Salt);

    R = CachedRules.find(Pc, false, Salt);
    if (!LIKELY(R.kind() == Rule::FromSp || R.kind() == Rule::FromFp))
      break;
    Word Cfa = (R.kind() == Rule::FromSp ? Sp : Fp) + R.offset();
    intptr_t Size = static_cast<intptr_t>(Cfa - Sp);
    if (!LIKELY(Cfa <= Limit && Cfa > Sp && Out != Last &&
                Size + R.returnSlot() >= 0 && Size + R.fpSlot() >= 0))
      break;
    Word Return = arch::stripSignature(load<Word>(Cfa + Bias + R.returnSlot()));
    if (!LIKELY(Return))
      break;
    if (R.fpSlot())
      Fp = load<Word>(Cfa + Bias + R.fpSlot());
    *Out++ = entryFor(Return);
    Pc = Return;
    Sp = Cfa;
  }

  if (Kinds)
    for (void **Entry = this->Out; Entry != Out; ++Entry)
      Kinds[Entry - First] = FPCHAIN_ENTRY_RETURN_ADDRESS;
  Behind += Out - this->Out;
  this->Out = Out;
  Here.Pc = Pc;
  this->Sp = Sp;
  this->Fp = Fp;
  return R;
}

fpchain_walk_result Walker::run() {
  StackEntry = Sp;
  if (Thread && (Thread->Innermost || Thread->Frames)) {
    Unspliced = Thread->Frames;
    enterStack();
  }
  for (;;) {
    Rule R = Rule::Missing;
    if (!Here.Exact)
      R = LIKELY(!Stack.isCopy()) ? runCached<false>() : runCached<true>();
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
  Here = FullSite = {Full.Values[arch::Pc], true};
  Sp = Full.Values[arch::Sp];
  Fp = Full.Values[arch::Fp];
  if (!emit(Here.address(), FPCHAIN_ENTRY_EXACT_PC))
    return {0, End};
  return run();
}

} // namespace fpchain::walk
