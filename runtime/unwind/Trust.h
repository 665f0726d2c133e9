// The part of Walker that goes on where nothing describes a frame, or where its
// description fails. It then follows the frame register, as perf's plain loop
// does, and marks the entry that it finds.
#ifndef FPCHAIN_UNWIND_TRUST_H
#define FPCHAIN_UNWIND_TRUST_H

#include "unwind/Walker.h"

namespace fpchain::unwind {

/// Marks the last entry. The walk goes on.
template <const Machine &M> bool Walker<M>::markTrusted() {
  if (To.Kinds)
    To.Kinds[Out - To.Pcs - 1] = FPCHAIN_ENTRY_TRUSTED;
  AfterTrusted = Out;
  return true;
}

/// Steps from a frame whose rule is of a kind after Outermost.
template <const Machine &M> bool Walker<M>::stepUndescribed(Rule::Kind Kind) {
  // A runtime may put anything at the base of a stack that it has declared.
  constexpr Word FiberBaseBytes = 256;
  if (InFiber && FiberStack.End - Sp <= FiberBaseBytes)
    return stepToResumer();
  if (Kind == Rule::NotFetched)
    return stepSimple(guessEntry(M));
  if (Kind == Rule::TrustedOrFirst && !Fp)
    return stepToResumer();

  bool IsNoCode = Kind == Rule::Unknown || Kind == Rule::Corrupt;
  fpchain_end Why = Kind == Rule::Corrupt || Kind == Rule::Damaged
                        ? FPCHAIN_END_CORRUPT
                        : FPCHAIN_END_UNKNOWN_CODE;
  if (Out == AfterTrusted && IsNoCode) {
    --Out; // that was no record
    return end(FPCHAIN_END_UNKNOWN_CODE);
  }
  // Hand-written assembly often has a table that is right only in places.
  if (Out == AfterInterrupted && (IsNoCode || Kind == Rule::Unlikely)) {
    --Out;
    AfterInterrupted = nullptr;
    Sp = InterruptedSp;
    Fp = InterruptedFp;
    return stepOnTrust(Why);
  }
  return IsNoCode ? end(Why) : stepOnTrust(Why);
}

/// Where locals may lie above a record, it does not tell where the frame ends.
/// Returns false if \p Caller needs its sp and \p CallerSp is a lower bound.
template <const Machine &M>
bool Walker<M>::findCallerSp(Site Caller, Word CallerFp, Word &CallerSp) {
  Rule R = ruleAt(Caller);
  if (R.kind() != Rule::FromSp)
    return true;
  Word Found = 0;
  if (R.fpSlot() &&
      R.returnSlot() - R.fpSlot() == M.ReturnAddressOffset - M.PreviousFpOffset)
    Found = CallerFp + M.PreviousFpOffset - R.fpSlot() - R.offset();
  if (Found < CallerSp || !Stack.cover(Found, 1))
    Found = Fp + findFrameEnd(M, Space, Here);
  if (Found < CallerSp)
    return false;
  CallerSp = Found;
  return true;
}

/// Ends with \p Why unless the frame register points at a plausible record.
template <const Machine &M>
[[gnu::noinline]] bool Walker<M>::stepOnTrust(fpchain_end Why) {
  for (bool HasSp = false; !HasSp;) {
    Word Return, CallerFp;
    if (Fp % M.WordBytes)
      return end(Why);
    if (!Stack.read(Fp + M.PreviousFpOffset, M.WordBytes, CallerFp) ||
        !Stack.read(Fp + M.ReturnAddressOffset, M.WordBytes, Return))
      return end(Stack.exhausted() ? FPCHAIN_END_COPY_EXHAUSTED : Why);
    Site Caller{M.StripSignature(Return), false};
    if (!Caller.Pc)
      return end(Why);

    Word CallerSp = Fp + M.recordEnd();
    HasSp = M.RecordEndsFrame || findCallerSp(Caller, CallerFp, CallerSp);
    restartFrom(Caller, CallerSp, CallerFp);
    if (!moveTo(Caller, CallerSp, CallerFp, false))
      return End == FPCHAIN_END_CORRUPT && end(Why);
    markTrusted();
  }
  return true;
}

} // namespace fpchain::unwind

#endif
