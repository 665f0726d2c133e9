// The general step of a walk: any rule, any stack, every read checked.
//
// A walk ends because sp rises at each step, except at jumps between stacks,
// and a cycle of those is detected.
#include "walk/Walker.h"

namespace fpchain::walk {

bool Walker::end(fpchain_end Why) {
  bool Exhausted = Why == FPCHAIN_END_CORRUPT && Stack.exhausted();
  End = Exhausted ? FPCHAIN_END_COPY_EXHAUSTED : Why;
  return false;
}

bool Walker::emit(Word Pc, fpchain_entry Kind) {
  if (Out == Last)
    return end(FPCHAIN_END_BUFFER_FULL);
  if (Kinds)
    Kinds[Out - First] = Kind;
  *Out++ = reinterpret_cast<void *>(Pc);
  return true;
}

/// No call precedes a trampoline, so the byte before it is another function's.
void Walker::markExact() {
  if (Kinds && Out != First)
    Kinds[Out - First - 1] = FPCHAIN_ENTRY_EXACT_PC;
}

Rule Walker::ruleAt(Site S) {
  Rule R = CachedRules.find(S.Pc, S.Exact, Library.saltOf(S.Pc));
  return R.kind() != Rule::Missing ? R : findRule(S, Library);
}

bool Walker::step(Rule R) {
  // A runtime may put anything at the base of a stack that it has declared.
  constexpr Word FiberBaseBytes = 256;
  switch (R.kind()) {
  case Rule::FromSp:
  case Rule::FromFp:
  case Rule::Leaf:
  case Rule::Guessed:
    return stepSimple(R);
  case Rule::Complex:
    return stepComplex();
  case Rule::SignalReturn:
    markExact();
    return stepOverSignal(R);
  case Rule::FiberStart:
    markExact();
    return stepToResumer();
  case Rule::Outermost:
    return stepToResumer();
  default:
    if (InFiber && InFiber->Stack.End - Sp <= FiberBaseBytes)
      return stepToResumer();
    return end(R.kind() == Rule::Unknown ? FPCHAIN_END_UNKNOWN_CODE
                                         : FPCHAIN_END_CORRUPT);
  }
}

bool Walker::stepSimple(Rule R) {
  Word Cfa = (R.kind() == Rule::FromFp ? Fp : Sp) + R.offset();
  Word Return, CallerFp = Fp;
  if (R.kind() == Rule::Leaf) {
    if (Behind || !Full.has(arch::ReturnColumn))
      return stepComplex();
    Return = Full.Values[arch::ReturnColumn];
  } else if (Cfa % WordBytes || !Stack.read(Cfa + R.returnSlot(), Return)) {
    return end(FPCHAIN_END_CORRUPT);
  }
  if (R.kind() == Rule::Guessed && !isReturnAddress(Return))
    return end(FPCHAIN_END_UNKNOWN_CODE);
  // A slot below sp has been popped, and a copy may lack it.
  Word FpSlot = Cfa + R.fpSlot();
  if (R.fpSlot() && !Stack.read(FpSlot, CallerFp) &&
      !(Here.Exact && FpSlot < Sp))
    return end(FPCHAIN_END_CORRUPT);
  ++Behind;
  return moveTo({arch::stripSignature(Return), false}, Cfa, CallerFp,
                Here.Exact && R.kind() != Rule::FromFp);
}

[[gnu::noinline]] bool Walker::catchUp() {
  for (FrameRules Rules; Behind; --Behind) {
    Rule::Kind Kind = findFrameRules(FullSite, Rules).kind();
    if (Kind == Rule::Missing || Kind > Rule::Complex ||
        applyRules(Rules, Full, Stack) != Outcome::Done)
      return false;
    FullSite = {Full.Values[arch::Pc], Rules.IsSignalFrame};
  }
  return FullSite.Pc == Here.Pc;
}

[[gnu::noinline]] bool Walker::stepComplex() {
  FrameRules Rules;
  if (findFrameRules(Here, Rules).kind() > Rule::Complex)
    return end(FPCHAIN_END_UNKNOWN_CODE);
  if (Behind) {
    Registers Few;
    Few.Known = 0;
    Few.set(arch::Pc, Here.Pc);
    Few.set(arch::Sp, Sp);
    Few.set(arch::Fp, Fp);
    if (applyRules(Rules, Few, Stack) == Outcome::Done && Few.has(arch::Fp)) {
      ++Behind;
      return moveTo({Few.Values[arch::Pc], Rules.IsSignalFrame},
                    Few.Values[arch::Sp], Few.Values[arch::Fp],
                    Rules.IsSignalFrame || Few.Values[arch::Sp] == Sp);
    }
    if (!catchUp())
      return end(FPCHAIN_END_UNKNOWN_CODE);
  }
  Outcome Result = applyRules(Rules, Full, Stack);
  if (Result != Outcome::Done)
    return end(Result == Outcome::Corrupt ? FPCHAIN_END_CORRUPT
                                          : FPCHAIN_END_UNKNOWN_CODE);
  FullSite = {Full.Values[arch::Pc], Rules.IsSignalFrame};
  // longjmp and its kin describe the frame that they are about to resume.
  Word CallerSp = Full.Values[arch::Sp];
  return moveTo(FullSite, CallerSp,
                Full.has(arch::Fp) ? Full.Values[arch::Fp] : 0,
                Here.Exact || Rules.IsSignalFrame || CallerSp == Sp);
}

bool Walker::stepOverSignal(Rule R) {
  bool Readable = true;
  arch::readContext(Full.Values, [&](Word Offset) {
    Word Value = 0;
    Readable = Readable && Stack.read(Sp + R.offset() + Offset, Value);
    return Value;
  });
  if (!Readable)
    return end(FPCHAIN_END_CORRUPT);
  Full.markAllKnown();
  FullSite = {Full.Values[arch::Pc], true};
  Behind = 0;
  // The handler may have run on a stack of its own, above or below.
  StackEntry = Nowhere;
  return moveTo(FullSite, Full.Values[arch::Sp], Full.Values[arch::Fp], true);
}

bool Walker::stepToResumer() {
  if (!InFiber)
    return end(FPCHAIN_END_COMPLETE);
  Fiber::Link Link = InFiber->Resumer;
  // Only the rule of fpchain_enter_fiber knows where its caller's sp was.
  Rule Own = ruleAt({Link.Pc, false});
  Word CallerSp =
      Link.Fp + (Own.kind() == Rule::FromFp ? Own.offset() : arch::RecordEnd);
  FullSite = {arch::stripSignature(Link.CallerPc), false};
  Full.Known = 0;
  Full.set(arch::Pc, FullSite.Pc);
  Full.set(arch::Sp, CallerSp);
  Full.set(arch::Fp, Link.CallerFp);
  Behind = 0;
  StackEntry = Nowhere;
  return moveTo(FullSite, CallerSp, Link.CallerFp, true);
}

/// Without \p MayLeave, sp must rise or land on another stack.
bool Walker::moveTo(Site Caller, Word CallerSp, Word CallerFp, bool MayLeave) {
  bool Jumped = CallerSp <= Sp || StackEntry == Nowhere;
  if (Jumped) {
    if (!MayLeave &&
        (CallerSp >= StackEntry || !Stack.cover(CallerSp - WordBytes, 1) ||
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
  if (Jumped || (InFiber && !InFiber->Stack.contains(Sp, 0))) {
    StackEntry = Sp;
    enterStack();
  }
  return emit(Here.address(), Here.Exact ? FPCHAIN_ENTRY_EXACT_PC
                                         : FPCHAIN_ENTRY_RETURN_ADDRESS);
}

/// Each fiber has its own list of interpreted frames.
void Walker::enterStack() {
  if (!Thread)
    return;
  const Fiber *Now = Thread->fiberAt(Sp);
  if (Now != InFiber)
    Unspliced = Now ? Now->Frames : Thread->Frames;
  InFiber = Now;
  findNextFrame(Unspliced);
}

/// Passes over frames that are not on the part of the stack still to be walked:
/// those of a signal handler, and those that a longjmp has left behind.
void Walker::findNextFrame(const fpchain_frame *From) {
  constexpr unsigned MaxSkipped = 1 << 16;
  Memory Frames(FrameMemory, findReadable);
  NextAnchor = Nowhere;
  for (unsigned I = 0; From && I < MaxSkipped; ++I, From = From->previous) {
    if (addressOf(From) % WordBytes ||
        !Frames.cover(addressOf(From), sizeof *From))
      break;
    if (addressOf(From->anchor) >= StackEntry) {
      NextFrame = From;
      NextAnchor = addressOf(From->anchor);
      break;
    }
  }
  FrameMemory = Frames.window();
}

bool Walker::spliceBelow(Word Address) {
  while (NextAnchor < Address) {
    if (!emit(addressOf(NextFrame->pc), FPCHAIN_ENTRY_INTERPRETED))
      return false;
    Unspliced = NextFrame->previous;
    findNextFrame(Unspliced);
  }
  return true;
}

} // namespace fpchain::walk
