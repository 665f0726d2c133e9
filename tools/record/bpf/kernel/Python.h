// Python's frames, as in python/Frames.cpp. Each link that is followed takes a
// round of the one loop.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_PYTHON_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_PYTHON_H

#include "record/bpf/kernel/PythonCode.h"

INLINE void beginPython(struct Walk *W) {
  struct PythonWalk *P = &W->Python;
  P->Phase = W->Process.PythonRuntime ? PythonUntried : PythonDone;
  P->NextInterpreter = ~0ULL;
  P->WindowAt = 1;
  P->LastFile = 0;
}

/// Sets FoundValue to a field of a frame or of a _PyCFrame, or to 0.
GLOBAL int readField(struct Walk *W, __u64 Address) {
  if (!W)
    return 0;
  __u64 Value = 0, Offset = Address - W->WindowAt;
  OPAQUE(Offset);
  if (W->WindowAt != 1 && Offset < sizeof W->Window)
    Value = W->Window[Offset / WordBytes];
  else
    readThrough(&W->Python.WindowAt, W->Python.Window, HeapWindowWords, Address,
                &Value);
  W->FoundValue = Value >> Address % WordBytes * 8;
  return 0;
}

INLINE __u64 field(struct Walk *W, __u64 Object, __u64 Offset) {
  readField(W, Object + Offset);
  return W->FoundValue;
}

/// Takes what a thread state's top is. Returns 0 if there are no frames.
GLOBAL int beginSegment(struct Walk *W, __u64 Top) {
  if (!W || !Top)
    return 0;
  const struct PythonLayout *L = &W->Process.Python;
  struct PythonWalk *P = &W->Python;
  P->Frame = Top;
  if (L->CFramePrevious) {
    // The last _PyCFrame is part of the thread state, and has no frames.
    P->Anchor = Top;
    P->Frame = field(W, Top, L->CFrameFrame);
    P->Rest = field(W, Top, L->CFramePrevious);
    if (!P->Rest)
      return 0;
    P->Stop = field(W, P->Rest, L->CFrameFrame);
  }
  P->Probe = P->Frame;
  P->Probes = 0;
  P->Phase = PythonFindsEnd;
  return 1;
}

/// A thread may have a state in each interpreter.
GLOBAL int findInterpreter(struct Walk *W) {
  if (!W)
    return 1;
  const struct PythonLayout *L = &W->Process.Python;
  struct PythonWalk *P = &W->Python;
  bool IsFirst = P->NextInterpreter == ~0ULL;
  __u64 Each = IsFirst
                   ? wordAt(W->Process.PythonRuntime + L->RuntimeInterpreters)
                   : P->NextInterpreter;
  P->Phase = Each ? PythonFindsState : PythonDone;
  if (!Each)
    return 0;
  P->NextInterpreter = wordAt(Each + L->InterpreterNext);
  P->State = wordAt(Each + L->InterpreterThreads);
  __u64 Thread = bpf_get_current_pid_tgid();
  const __u64 *Hint = bpf_map_lookup_elem(&ThreadStates, &Thread);
  P->Hint = Hint && IsFirst && !P->NextInterpreter ? *Hint : 0;
  return 0;
}

GLOBAL int findState(struct Walk *W) {
  if (!W)
    return 1;
  const struct PythonLayout *L = &W->Process.Python;
  struct PythonWalk *P = &W->Python;
  __u64 State = P->Hint ? P->Hint : P->State;
  if (!State) {
    P->Phase = PythonFindsInterpreter;
    return 0;
  }
  // A state that is freed or has yet to start has no frames.
  bool IsOurs =
      W->ThreadPointer - wordAt(State + L->ThreadId) < PythonThreadIdReach &&
      beginSegment(W, wordAt(State + L->ThreadTop));
  __u64 Thread = bpf_get_current_pid_tgid();
  if (P->Hint)
    P->Hint = 0;
  else if (IsOurs)
    bpf_map_update_elem(&ThreadStates, &Thread, &State, BPF_ANY);
  else
    P->State = wordAt(State + L->ThreadNext);
  return 0;
}

GLOBAL int findSegmentEnd(struct Walk *W) {
  if (!W)
    return 1;
  const struct PythonLayout *L = &W->Process.Python;
  struct PythonWalk *P = &W->Python;
  __u64 Frame = P->Probe;
  bool IsEntry = false;
  if (Frame && (!L->CFramePrevious || Frame != P->Stop)) {
    IsEntry = (__u8)field(W, Frame, L->FrameOwner) >= PythonOwnedByInterpreter;
    P->Probe = field(W, Frame, L->FramePrevious);
    P->Mark = P->Probes & (P->Probes + 1) ? P->Mark : Frame;
    ++P->Probes;
    if (!IsEntry && P->Probe != P->Mark)
      return 0;
  }
  P->Phase = PythonWaits;
  if (L->CFramePrevious) {
    // A _PyCFrame is linked before it is filled in.
    P->Frame = P->Probe == P->Stop ? P->Frame : P->Stop;
  } else if (IsEntry) {
    P->Stop = P->Anchor = Frame;
    P->Rest = P->Probe;
  } else {
    P->Phase = PythonFindsInterpreter;
  }
  return 0;
}

/// Not global, since Linux 6.1 is strict about the type of a context.
static GLOBAL int emitPythonFrame(void *Event, struct Walk *W) {
  const struct PythonLayout *L = &W->Process.Python;
  struct PythonWalk *P = &W->Python;
  __u64 Frame = P->Frame;
  if (!Frame || Frame == P->Stop) {
    if (P->Rest == P->Anchor || !beginSegment(W, P->Rest))
      P->Phase = PythonFindsInterpreter;
    return 0;
  }
  __u8 Owner = field(W, Frame, L->FrameOwner);
  P->Frame = field(W, Frame, L->FramePrevious);
  if (Owner >= PythonOwnedByInterpreter)
    return 0;
  __u64 Code = field(W, Frame, L->FrameCode) & ~(__u64)PythonReferenceTags;
  struct CachedCode *Known = &P->Codes[mix(0, Code) % CachedCodes];
  if (Known->Address != Code || Known->Walk != W->Number) {
    Known->Address = Code;
    Known->Walk = W->Number;
    Known->Id = announceCode(Event, W, Code);
    Known->FirstTraceable = fieldOf(W, L->CodeFirstTraceable);
  }
  __s64 Index = (__s64)(field(W, Frame, L->FrameInstruction) - Code -
                        L->CodeInstructions) >>
                __builtin_ctz(PythonInstructionBytes);
  if (!Known->Id || Index >= 1 << BpfInstructionBits ||
      (Owner != PythonOwnedByGenerator && Index < Known->FirstTraceable))
    return W->IsLost != 0;
  return emit(W, BpfPythonEntry,
              Known->Id << BpfInstructionBits | (Index < 0 ? 0 : Index));
}

#endif
