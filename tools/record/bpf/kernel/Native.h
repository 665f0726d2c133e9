// The step from a native frame to its caller, as in unwind/Step.h.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_NATIVE_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_NATIVE_H

#include "record/bpf/kernel/Links.h"
#include "record/bpf/kernel/Rules.h"

/// Nothing can be read there.
enum { LostAddress = 1 };

INLINE bool isExact(const struct Walk *W) {
  return W->Kind == FPCHAIN_ENTRY_EXACT_PC;
}

/// Python's frames go on beyond a stack that ends early.
INLINE int end(struct Walk *W, enum fpchain_end Why) {
  W->Stack.End = Why;
  W->Stack.EndsInNull = !W->Fp;
  W->Stack.EndsWithoutFp = W->Fp == LostAddress;
  W->HasEnded = true;
  W->FrameBegin = 0;
  W->FrameEnd = ~0ULL;
  W->Links.Next.Anchor = ~0ULL;
  if (W->Python.Phase == PythonUntried)
    W->Python.Phase = PythonFindsInterpreter;
  return Why == FPCHAIN_END_COMPLETE;
}

/// Sp must rise, except at a few jumps between stacks.
INLINE int moveTo(struct Walk *W, __u64 Pc, __u64 Kind, __u64 Sp, __u64 Fp,
                  bool MayLeave) {
  enum { MaxJumps = 256 };
  bool Rises = Sp > W->Sp, IsOnNewStack = !Rises || W->Links.Entry == ~0ULL;
  if (!Rises && (!(MayLeave || Sp < W->Links.Entry) || ++W->Jumps > MaxJumps))
    return end(W, FPCHAIN_END_CORRUPT);
  W->FrameBegin = W->Sp;
  W->FrameEnd = IsOnNewStack ? 0 : Sp;
  W->Pc = Pc & Settings.AddressMask;
  W->Kind = Kind;
  W->Sp = Sp;
  W->IsSpLost = false;
  W->Fp = Fp;
  if (IsOnNewStack || (W->Links.InFiber && Sp > W->Links.FiberEnd))
    enterStack(W);
  return 0;
}

/// Takes the registers from Context.
GLOBAL int restore(struct Walk *W, int IsFromSignal) {
  if (!W)
    return 1;
#pragma unroll
  for (int I = 0; I < BpfMaxColumns; ++I)
    W->Registers[I] = W->Context[(IsFromSignal ? Settings.InContext[I]
                                               : Settings.InStatus[I]) %
                                 BpfContextWords];
  W->BaseAt = 0;
  // The handler may have run on a stack of its own, above or below.
  W->Links.Entry = ~0ULL;
  return moveTo(W, W->Registers[Settings.Pc], FPCHAIN_ENTRY_EXACT_PC,
                W->Registers[Settings.Sp], W->Registers[Settings.Fp], true);
}

GLOBAL int stepToResumer(struct Walk *W) {
  if (!W)
    return 1;
  if (!W->Links.InFiber)
    return end(W, FPCHAIN_END_COMPLETE);
  // Only the rule of fpchain_enter_fiber knows where its caller's sp was.
  struct Fiber *F = (struct Fiber *)W->Context;
  if (!readUser(F, sizeof *F, W->Links.InFiber) || !F->CallerPc)
    return end(W, FPCHAIN_END_CORRUPT);
  union BpfRule Own = findRule(W, F->ResumerPc, false);
  bool HasOffset = Own.Is.Kind == BpfFromFp || Own.Is.Kind == BpfChain;
  W->BaseAt = LostAddress;
  W->Links.Entry = ~0ULL;
  return moveTo(W, F->CallerPc, FPCHAIN_ENTRY_RETURN_ADDRESS,
                F->ResumerFp + (HasOffset ? Own.Is.Offset : 2 * WordBytes),
                F->CallerFp, true);
}

/// Sets FoundValue, or returns 0.
GLOBAL int locate(struct Walk *W, const struct BpfPlace *Place, __u64 Cfa) {
  if (!W || !Place)
    return 0;
  __u64 Value, From = Place->From;
  OPAQUE(From);
  if (From == BpfFromCfa) {
    Value = Cfa;
  } else if (From == Settings.Sp) {
    if (W->IsSpLost)
      return 0;
    Value = W->Sp;
  } else if (From == Settings.Fp) {
    Value = W->Fp;
  } else if (From == Settings.Base && W->BaseAt) {
    if (!readStack(W, W->BaseAt, &Value))
      return 0;
  } else if (From < BpfMaxColumns && (From == Settings.Base || isExact(W))) {
    Value = W->Registers[From];
  } else {
    return 0;
  }
  Value += Place->Offset;
  if (Place->Loads && !readStack(W, Value, &Value))
    return 0;
  W->FoundValue = Value + Place->Addend;
  return 1;
}

GLOBAL int stepComplex(struct Walk *W, __u32 Index) {
  const struct BpfComplexRule *R = bpf_map_lookup_elem(&ComplexRules, &Index);
  if (!W || !R)
    return 1;
  if (!locate(W, &R->Cfa, 0))
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Cfa = W->FoundValue;
  if (!locate(W, &R->Return, Cfa))
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Return = W->FoundValue;
  if (!locate(W, &R->Sp, Cfa))
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Sp = W->FoundValue;
  __u64 Fp = locate(W, &R->Fp, Cfa) ? W->FoundValue : LostAddress;
  bool HasBase = locate(W, &R->Base, Cfa);
  W->Registers[Settings.Base] = W->FoundValue;
  W->BaseAt = HasBase ? 0 : LostAddress;
  // longjmp and its kin describe the frame that they are about to resume.
  return moveTo(W, Return,
                R->IsSignalFrame ? FPCHAIN_ENTRY_EXACT_PC
                                 : FPCHAIN_ENTRY_RETURN_ADDRESS,
                Sp, Fp, isExact(W) || R->IsSignalFrame || Sp == W->Sp);
}

/// The recorder checks each entry of the kind FPCHAIN_ENTRY_TRUSTED.
GLOBAL int followRecord(struct Walk *W, __u64 Kind) {
  enum { MaxFrameBytes = 8 << 20, FiberBaseBytes = 256 };
  if (!W)
    return 1;
  if (Kind == FPCHAIN_ENTRY_TRUSTED && W->Links.InFiber &&
      W->Links.FiberEnd - W->Sp <= FiberBaseBytes)
    return stepToResumer(W);
  __u64 Fp, Return;
  if (W->Fp - W->Sp > MaxFrameBytes || !readStack(W, W->Fp, &Fp) ||
      !readStack(W, W->Fp + WordBytes, &Return) || !Return ||
      (Return & Settings.AddressMask) >> BpfHeightShift)
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Height = (W->Fp - W->Sp) / WordBytes + 1;
  W->Height = W->IsSpLost || Height >= BpfByFrameSize ? 0 : Height;
  W->BaseAt = LostAddress;
  int Ends = moveTo(W, Return, Kind, W->Fp + 2 * WordBytes, Fp, false);
  // There, locals may lie above a record.
  W->IsSpLost = Settings.IsAArch64;
  return Ends;
}

/// As Walker::stepWithLostFp. The recorder measures the frame.
GLOBAL int stepWithLostFp(struct Walk *W) {
  if (!W)
    return 1;
  lookUpRule(W, W->Pc, isExact(W));
  const union BpfRule *R = findLearnt(W, BPF_WITHOUT_FP);
  if (!R || W->IsSpLost)
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Cfa = W->Sp + R->Is.Offset, Fp, Return;
  if (!readStack(W, Cfa - R->Is.FpSlot * WordBytes, &Fp) ||
      !readStack(W, Cfa - R->Is.ReturnSlot * WordBytes, &Return) || !Return ||
      (Return & Settings.AddressMask) >> BpfHeightShift)
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  W->Height = BpfByFrameSize;
  W->BaseAt = LostAddress;
  return moveTo(W, Return, FPCHAIN_ENTRY_TRUSTED, Cfa, Fp, false);
}

INLINE int beginInstaller(struct Walk *W, union BpfRule R) {
  enum { MaxFrameBytes = 8192 };
  __u64 Cfa = (R.Is.Kind == BpfInstallsFromFp ? W->Fp : W->Sp) + R.Is.Offset;
  if (W->IsSpLost || Cfa - W->Sp > MaxFrameBytes)
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  __u64 Slot = Cfa - R.Is.ReturnSlot * WordBytes;
  W->Installer = (struct ContextSearch){W->Sp, Cfa, Slot, Slot, 0};
  return 0;
}

/// Reads one more word of the frame.
GLOBAL int searchInstaller(struct Walk *W) {
  if (!W)
    return 1;
  struct ContextSearch *S = &W->Installer;
  __u64 At = S->At, Value;
  S->At = 0;
  if (At >= S->Cfa && S->Caller) {
    W->BaseAt = LostAddress;
    return moveTo(W, S->Caller, FPCHAIN_ENTRY_RETURN_ADDRESS, S->Cfa,
                  LostAddress, false);
  }
  if (At >= S->Cfa || !readStack(W, At, &Value))
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  if (Value == S->Wanted && Value == S->Cfa) {
    Value = wordAt(At + WordBytes) & Settings.AddressMask;
    if (S->Caller && Value != S->Caller)
      return end(W, FPCHAIN_END_UNKNOWN_CODE);
    S->Caller = Value;
    S->Wanted = S->ReturnSlot;
  } else if (Value == S->Wanted) {
    S->Wanted = S->Cfa;
  }
  S->At = At + WordBytes;
  return 0;
}

INLINE int stepSimple(struct Walk *W, union BpfRule R) {
  bool IsFromFp = R.Is.Kind == BpfFromFp || R.Is.Kind == BpfChain;
  if (IsFromFp && W->Fp == LostAddress)
    return stepWithLostFp(W);
  __u64 Cfa = (IsFromFp ? W->Fp : W->Sp) + R.Is.Offset, Fp = W->Fp, Return;
  if (W->IsSpLost && !IsFromFp) {
    // As Walker::findCallerSp: a frame with a record can be found from that.
    __u64 Found = Fp + R.Is.FpSlot * WordBytes;
    if (R.Is.FpSlot != R.Is.ReturnSlot + 1 || Found < Cfa)
      return end(W, FPCHAIN_END_UNKNOWN_CODE);
    Cfa = Found;
  }
  if (R.Is.FpSlot && !readStack(W, Cfa - R.Is.FpSlot * WordBytes, &Fp))
    return end(W, FPCHAIN_END_CORRUPT);
  if (R.Is.Kind == BpfLeaf) {
    if (!isExact(W))
      return end(W, FPCHAIN_END_UNKNOWN_CODE);
    Return = W->Registers[Settings.Link];
  } else if (!readStack(W, Cfa - R.Is.ReturnSlot * WordBytes, &Return)) {
    return end(W, FPCHAIN_END_CORRUPT);
  }
  if (R.Is.BaseSlot)
    W->BaseAt = R.Is.BaseSlot == BpfBaseIsLost
                    ? LostAddress
                    : Cfa - R.Is.BaseSlot * WordBytes;
  return moveTo(W, Return, FPCHAIN_ENTRY_RETURN_ADDRESS, Cfa, Fp,
                isExact(W) && !IsFromFp);
}

/// Emits the next native frame, and finds its caller.
GLOBAL int stepNative(struct Walk *W) {
  if (!W)
    return 1;
  // A null return address is the usual mark of a first frame.
  if (!W->Pc && !isExact(W))
    return stepToResumer(W);
  union BpfRule R = findRule(W, W->Pc, isExact(W));
  if (R.Is.Kind == BpfNotCode && !isExact(W))
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  // No call precedes a trampoline.
  bool IsTrampoline =
      R.Is.Kind == BpfSignalReturn || R.Is.Kind == BpfFiberStart;
  __u64 Kind = IsTrampoline ? FPCHAIN_ENTRY_EXACT_PC : W->Kind;
  __u64 Height = Kind == FPCHAIN_ENTRY_TRUSTED ? W->Height : 0;
  if (emit(W, Kind, Height << BpfHeightShift | W->Pc))
    return 1;
  if (W->Python.Phase == PythonUntried &&
      W->Pc - W->Process.PythonBegin < W->Process.PythonBytes)
    W->Python.Phase = PythonFindsInterpreter;

  switch (R.Is.Kind) {
  case BpfFromSp:
  case BpfFromFp:
  case BpfChain:
  case BpfLeaf:
    return stepSimple(W, R);
  case BpfInstallsFromSp:
  case BpfInstallsFromFp:
    return beginInstaller(W, R);
  case BpfComplex:
    return stepComplex(W, R.Is.Offset);
  case BpfSignalReturn:
    if (W->IsSpLost ||
        !readUser(W->Context, sizeof W->Context, W->Sp + R.Is.Offset))
      return end(W, FPCHAIN_END_CORRUPT);
    return restore(W, true);
  case BpfFiberStart:
  case BpfOutermost:
    return stepToResumer(W);
  case BpfUndescribed:
    return followRecord(W, FPCHAIN_ENTRY_TRUSTED);
  case BpfRegistered:
    return followRecord(W, FPCHAIN_ENTRY_RETURN_ADDRESS);
  default:
    return end(W, FPCHAIN_END_UNKNOWN_CODE);
  }
}

#endif
