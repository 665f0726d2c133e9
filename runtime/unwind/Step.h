// The general step of a walk: any rule, any stack, every read checked.
//
// A walk ends because sp rises at each step, except at jumps between stacks,
// and a cycle of those is detected.
#ifndef FPCHAIN_UNWIND_STEP_H
#define FPCHAIN_UNWIND_STEP_H

#include "unwind/Walker.h"

namespace fpchain::unwind {

template <const Machine &M> bool Walker<M>::end(fpchain_end Why) {
  bool Exhausted = Why == FPCHAIN_END_CORRUPT && Stack.exhausted();
  End = Exhausted ? FPCHAIN_END_COPY_EXHAUSTED : Why;
  return false;
}

template <const Machine &M>
bool Walker<M>::emit(Word Pc, fpchain_entry Kind, Word FrameSp) {
  if (Out == Last)
    return end(FPCHAIN_END_BUFFER_FULL);
  size_t Index = Out - To.Pcs;
  if (To.Kinds)
    To.Kinds[Index] = Kind;
  if (To.Sps)
    To.Sps[Index] = FrameSp;
  if (To.Recovered)
    To.Recovered[Index].Known = 0;
  *Out++ = Pc;
  return true;
}

template <const Machine &M> bool Walker<M>::emitHere(fpchain_entry Kind) {
  if (!emit(Here.address(M), Kind, Sp))
    return false;
  if (To.Recovered)
    recover(To.Recovered[Out - To.Pcs - 1]);
  return true;
}

/// Forgets all other registers.
template <const Machine &M>
void Walker<M>::restartFrom(Site S, Word NewSp, Word NewFp) {
  FullSite = S;
  Behind = Full.Known = 0;
  Full.set(M.Pc, S.Pc);
  Full.set(M.Sp, NewSp);
  if (NewFp != UnknownFp)
    Full.set(M.Fp, NewFp);
}

template <const Machine &M>
[[gnu::noinline]] void Walker<M>::recover(Registers &Into) {
  if (!catchUp())
    restartFrom(Here, Sp, Fp);
  // Tables say nothing of the registers that a call may overwrite.
  uint64_t Valid = (Here.Exact ? To.Wanted : To.Wanted & M.CalleeSaved) |
                   uint64_t(1) << M.Pc | uint64_t(1) << M.Sp;
  for (unsigned I = 0; I < M.Columns; ++I)
    if (Full.has(I) && (Valid >> I & 1))
      Into.set(I, Full.Values[I]);
}

/// No call precedes a trampoline, so the byte before it is another function's.
template <const Machine &M> void Walker<M>::markExact() {
  if (To.Kinds && Out != To.Pcs)
    To.Kinds[Out - To.Pcs - 1] = FPCHAIN_ENTRY_EXACT_PC;
}

template <const Machine &M> Rule Walker<M>::ruleAt(Site S) {
  Rule R = Space.Cache.Rules.find(S.Pc, S.Exact, Library.saltOf(S.Pc));
  return R.kind() != Rule::Missing ? R : findRule(M, Space, S, Library);
}

template <const Machine &M> bool Walker<M>::step(Rule R) {
  switch (R.kind()) {
  case Rule::FromSp:
  case Rule::FromFp:
  case Rule::Leaf:
  case Rule::Guessed:
    return stepSimple(R);
  case Rule::Complex:
    return stepComplex();
  case Rule::Installing:
    return stepOverInstaller();
  case Rule::SignalReturn:
    markExact();
    return stepOverSignal(R);
  case Rule::FiberStart:
    markExact();
    return stepToResumer();
  case Rule::Outermost:
    return stepToResumer();
  default:
    return stepUndescribed(R.kind());
  }
}

template <const Machine &M> bool Walker<M>::stepSimple(Rule R) {
  if (R.kind() == Rule::FromFp && Fp == UnknownFp)
    return stepWithLostFp(R);
  Word Cfa = (R.kind() == Rule::FromFp ? Fp : Sp) + R.offset();
  Word Return, CallerFp = Fp;
  bool IsGuess = R.kind() == Rule::Guessed;
  if (!R.returnSlot()) {
    if (Behind || !Full.has(M.ReturnColumn))
      return IsGuess ? stepOnTrust(FPCHAIN_END_UNKNOWN_CODE) : stepComplex();
    Return = Full.Values[M.ReturnColumn];
  } else if (Cfa % M.WordBytes ||
             !Stack.read(Cfa + R.returnSlot(), M.WordBytes, Return)) {
    return end(FPCHAIN_END_CORRUPT);
  }
  Return = M.StripSignature(Return);
  if (IsGuess && !isReturnAddress(M, Space, Return))
    return stepOnTrust(FPCHAIN_END_UNKNOWN_CODE);
  // A slot below sp has been popped, and a copy may lack it.
  Word FpSlot = Cfa + R.fpSlot();
  if (R.fpSlot() && !Stack.read(FpSlot, M.WordBytes, CallerFp) &&
      !(Here.Exact && FpSlot < Sp))
    return end(FPCHAIN_END_CORRUPT);
  bool IsInterrupted = Here.Exact && R.kind() != Rule::FromFp;
  // Where a table is wrong, the zero is a local and not the mark of a first
  // frame. The frame register of a first frame seldom points just above it.
  if (IsInterrupted && !Return && !InFiber && Fp - Sp < PageBytes)
    return stepOnTrust(FPCHAIN_END_COMPLETE);
  ++Behind;
  if (IsInterrupted) {
    AfterInterrupted = Out + 1;
    InterruptedSp = Sp;
    InterruptedFp = Fp;
  }
  return moveTo({Return, false}, Cfa, CallerFp, IsInterrupted);
}

template <const Machine &M>
Outcome Walker<M>::apply(const FrameRules &Rules, Registers &R) {
  if (M.DwarfVg && (Rules.Cfa.How == Location::Expression || To.Wanted)) {
    Granules = Granules ? Granules : Space.vectorGranules();
    if (Granules)
      R.set(M.vgColumn(), Granules);
  }
  return applyRules(Rules, R, Stack, M.generalColumns() | To.Wanted);
}

template <const Machine &M> [[gnu::noinline]] bool Walker<M>::catchUp() {
  for (FrameRules Rules(M); Behind; --Behind) {
    Rule::Kind Kind = findFrameRules(M, Space, FullSite, Rules).kind();
    if (Kind == Rule::Missing || Kind > Rule::Complex ||
        apply(Rules, Full) != Outcome::Done)
      return false;
    FullSite = {Full.Values[M.Pc], Rules.IsSignalFrame};
  }
  return FullSite.Pc == Here.Pc;
}

template <const Machine &M> [[gnu::noinline]] bool Walker<M>::stepComplex() {
  FrameRules Rules(M);
  if (findFrameRules(M, Space, Here, Rules).kind() > Rule::Complex)
    return end(FPCHAIN_END_UNKNOWN_CODE);
  if (Behind) {
    Registers Few;
    Few.set(M.Pc, Here.Pc);
    Few.set(M.Sp, Sp);
    if (Fp != UnknownFp)
      Few.set(M.Fp, Fp);
    if (apply(Rules, Few) == Outcome::Done && Few.has(M.Fp)) {
      ++Behind;
      return moveTo({Few.Values[M.Pc], Rules.IsSignalFrame}, Few.Values[M.Sp],
                    Few.Values[M.Fp],
                    Rules.IsSignalFrame || Few.Values[M.Sp] == Sp);
    }
    if (!catchUp())
      return stepOnTrust(FPCHAIN_END_UNKNOWN_CODE);
  }
  Outcome Result = apply(Rules, Full);
  if (Stack.exhausted() && Result == Outcome::Corrupt)
    return end(FPCHAIN_END_COPY_EXHAUSTED);
  if (Result != Outcome::Done)
    return stepOnTrust(Result == Outcome::Corrupt ? FPCHAIN_END_CORRUPT
                                                  : FPCHAIN_END_UNKNOWN_CODE);
  FullSite = {Full.Values[M.Pc], Rules.IsSignalFrame};
  // longjmp and its kin describe the frame that they are about to resume.
  Word CallerSp = Full.Values[M.Sp];
  return moveTo(FullSite, CallerSp, fullFp(),
                Here.Exact || Rules.IsSignalFrame || CallerSp == Sp);
}

template <const Machine &M>
[[gnu::noinline]] bool Walker<M>::stepOverInstaller() {
  if constexpr (M.HasEhabi) {
    if (!isUntouched(M, Stack, Sp))
      return stepOnTrust(FPCHAIN_END_UNKNOWN_CODE);
    restartFrom(Here, Sp, Fp);
    return stepSimple(EhabiEntryFrame);
  }
  FrameRules Rules(M);
  Rule R = findFrameRules(M, Space, Here, Rules);
  if (R.kind() == Rule::FromFp && Fp == UnknownFp)
    return end(FPCHAIN_END_UNKNOWN_CODE);
  Word Cfa = (R.kind() == Rule::FromFp ? Fp : Sp) + R.offset();
  if (!Stack.cover(Cfa - M.WordBytes, M.WordBytes))
    return end(FPCHAIN_END_CORRUPT);
  Site Caller{findInstallersCaller(M, Stack, {Sp, Cfa}, Cfa + R.returnSlot()),
              false};
  if (!Caller.Pc)
    return stepSimple(R) && markTrusted();
  restartFrom(Caller, Cfa, UnknownFp);
  return moveTo(Caller, Cfa, UnknownFp, false);
}

template <const Machine &M>
[[gnu::noinline]] bool Walker<M>::stepWithLostFp(Rule R) {
  Fp = inferLostFp(M, Space, Stack, Here, Sp);
  if (!Fp)
    return end(FPCHAIN_END_UNKNOWN_CODE);
  restartFrom(Here, Sp, Fp);
  return stepSimple(R) && markTrusted();
}

template <const Machine &M> bool Walker<M>::stepOverSignal(Rule R) {
  bool Readable = true;
  Full.restore(M, M.InContext, [&](Word Index) {
    Word Value = 0;
    Readable = Readable && Stack.read(Sp + R.offset() + Index * M.WordBytes,
                                      M.WordBytes, Value);
    return Value;
  });
  if (!Readable)
    return end(FPCHAIN_END_CORRUPT);
  FullSite = {Full.Values[M.Pc], true};
  Behind = 0;
  // The handler may have run on a stack of its own, above or below.
  StackEntry = Nowhere;
  return moveTo(FullSite, Full.Values[M.Sp], Full.Values[M.Fp], true);
}

/// Without \p MayLeave, sp must rise or land on another stack.
template <const Machine &M>
bool Walker<M>::moveTo(Site Caller, Word CallerSp, Word CallerFp,
                       bool MayLeave) {
  bool Jumped = CallerSp <= Sp || StackEntry == Nowhere;
  if (Jumped) {
    if (!MayLeave &&
        (CallerSp >= StackEntry || !Stack.cover(CallerSp - M.WordBytes, 1) ||
         Stack.window().contains(Sp)))
      return end(FPCHAIN_END_CORRUPT);
    if (Caller.Pc == MarkedPc && CallerSp == MarkedSp)
      return end(FPCHAIN_END_CORRUPT);
    if (++Jumps; !(Jumps & (Jumps - 1))) {
      MarkedPc = Caller.Pc;
      MarkedSp = CallerSp;
    }
  } else {
    if (!spliceBelow(CallerSp))
      return false;
    if (StopAnchor >= StackEntry && StopAnchor < CallerSp)
      return end(FPCHAIN_END_COMPLETE);
  }
  // A null return address is the usual mark of a first frame.
  if (!Caller.Pc && !Caller.Exact)
    return stepToResumer();

  Here = Caller;
  Sp = CallerSp;
  Fp = CallerFp;
  if (Jumped || (InFiber && !FiberStack.contains(Sp, 0))) {
    StackEntry = Sp;
    if (Links.Fiber || Links.Frames)
      enterStack();
  }
  return emitHere(Here.Exact ? FPCHAIN_ENTRY_EXACT_PC
                             : FPCHAIN_ENTRY_RETURN_ADDRESS);
}

} // namespace fpchain::unwind

#endif
