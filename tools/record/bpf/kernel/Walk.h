// The maps, and the state of a walk.
//
// All of that state is in a map, where the verifier tracks no values, and each
// step is a global function, which it checks once. So its work grows with the
// code, and not with the number of rounds or of kinds of step.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_WALK_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_WALK_H

#include "record/bpf/Shared.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <fpchain/walk.h>
#include <stdbool.h>

#define INLINE static inline __attribute__((always_inline))
/// The verifier takes any pointer that one is given for possibly null.
#define GLOBAL __attribute__((noinline))
/// Keeps a check of bounds where the verifier can see it.
#define OPAQUE(Value) asm volatile("" : "+r"(Value))

const volatile struct BpfSettings Settings SEC(".rodata.settings");

enum {
  WordBytes = 8,
  StackWindowWords = 512,
  HeapWindowWords = 128,
  CachedRules = 4096,
  CachedCodes = 256,
  ObjectWords = 32,
};

struct CachedRule {
  __u64 Key;
  union BpfRule Rule;
  __u32 Version;
};

struct CachedCode {
  __u64 Address, Walk, Id;
  __u32 FirstTraceable;
};

enum PythonPhase {
  PythonUntried,
  PythonFindsInterpreter,
  PythonFindsState,
  PythonFindsEnd,
  /// Until the native frame that holds the anchor has been emitted.
  PythonWaits,
  PythonDone
};

struct PythonWalk {
  __u64 Phase;
  /// Where the search for thread states goes on.
  __u64 NextInterpreter, State, Hint;
  /// The segment, as python::Frames::Segment, and how far its end is sought.
  __u64 Frame, Stop, Anchor, Rest, Probe;
  /// For Brent's test: what was left on the stack may lead round a cycle.
  __u64 Probes, Mark;
  __u64 LastFile, LastFileHash;
  __u64 NextId;
  /// Onto the frames, which lie together.
  __u64 WindowAt, Window[HeapWindowWords];
  __u64 Object[ObjectWords], Text[PythonMaxTextBytes / WordBytes + 1];
  struct CachedCode Codes[CachedCodes];
};

struct LinkWalk {
  __u64 InnermostFiber, ThreadFrames;
  __u64 InFiber, FiberBegin, FiberEnd;
  /// Each is 0 unless a search has come that far.
  __u64 FiberCandidate, FrameCandidate;
  /// The sp at which the walk entered this stack.
  __u64 Entry;
  /// As an fpchain_frame. Its anchor is ~0 if there is none.
  struct {
    __u64 Pc, Anchor, Previous;
  } Next;
  __u64 Unspliced;
};

/// The search of a frame for libgcc's context, as in findInstallersCaller.
struct ContextSearch {
  /// At is 0 unless there is a search.
  __u64 At, Cfa, ReturnSlot;
  __u64 Wanted, Caller;
};

struct Walk {
  struct BpfProcess Process;
  __u64 Number, ThreadPointer;

  /// The next native frame, which has not been emitted.
  __u64 Pc, Sp, Fp, Kind;
  /// Sp is only a lower bound.
  __u64 IsSpLost;
  /// For an FPCHAIN_ENTRY_TRUSTED.
  __u64 Height;
  /// Settings.Base is at this address. If that is 0, it is as in Registers.
  __u64 BaseAt;
  /// Of the last frame that was interrupted.
  __u64 Registers[BpfMaxColumns];
  /// The part of the stack that the last emitted native frame holds.
  __u64 FrameBegin, FrameEnd;
  /// Steps that did not raise sp.
  __u64 Jumps;
  __u64 Count, HasEnded, IsLost;

  /// What a search or a look-up has found.
  __u64 FoundKey, FoundValue;
  union BpfRule Rule;
  struct BpfLearntKey Place;

  struct ContextSearch Installer;
  struct LinkWalk Links;
  struct PythonWalk Python;
  __u64 Context[BpfContextWords];
  __u64 WindowAt, Window[StackWindowWords];
  struct CachedRule Rules[CachedRules];
  struct BpfStack Stack;
  struct BpfCode Code;
};

#define MAP(Name, Type, Key, Value, Entries, Flags)                            \
  struct {                                                                     \
    __uint(type, BPF_MAP_TYPE_##Type);                                         \
    __type(key, Key);                                                          \
    __type(value, Value);                                                      \
    __uint(max_entries, Entries);                                              \
    __uint(map_flags, Flags);                                                  \
  } Name SEC(".maps")

// By processor. A per-CPU map would allow only 32 KiB.
MAP(Walks, ARRAY, __u32, struct Walk, 1, 0);
MAP(Outputs, PERF_EVENT_ARRAY, __u32, __u32, 1, 0);
MAP(Losses, ARRAY, __u32, __u64, BpfTriggers, 0);

// On each process's first thread, so no id has to cross a pid namespace.
MAP(Processes, TASK_STORAGE, int, struct BpfProcess, 0, BPF_F_NO_PREALLOC);
MAP(Pages, HASH, __u32, struct BpfPage, BpfMaxPages, BPF_F_NO_PREALLOC);
MAP(ComplexRules, ARRAY, __u32, struct BpfComplexRule, BpfMaxComplexRules, 0);
MAP(LearntRules, HASH, struct BpfLearntKey, __u64, BpfMaxLearntRules,
    BPF_F_NO_PREALLOC);

// Caches: the ids of code objects that have been sent, and each thread's state.
MAP(SentCodes, LRU_HASH, __u64, __u64, 1 << 15, 0);
MAP(ThreadStates, LRU_HASH, __u64, __u64, 1 << 12, 0);

INLINE bool readUser(void *To, __u32 Bytes, __u64 Address) {
  return !bpf_probe_read_user(To, Bytes, (const void *)Address);
}

/// 0 if it cannot be read.
INLINE __u64 wordAt(__u64 Address) {
  __u64 Value;
  readUser(&Value, sizeof Value, Address);
  return Value;
}

/// A call of the helper costs as much as copying a few hundred bytes, so words
/// come from an aligned window. Its address is odd while it holds nothing.
INLINE bool readThrough(__u64 *WindowAt, __u64 *Window, __u32 Words,
                        __u64 Address, __u64 *Value) {
  __u64 Begin = Address & -(__u64)(Words * WordBytes);
  if (*WindowAt != Begin) {
    *WindowAt = readUser(Window, Words * WordBytes, Begin) ? Begin : 1;
    if (*WindowAt != Begin)
      return false;
  }
  *Value = Window[Address / WordBytes % Words];
  return true;
}

INLINE bool readStack(struct Walk *W, __u64 Address, __u64 *Value) {
  return !(Address % WordBytes) &&
         readThrough(&W->WindowAt, W->Window, StackWindowWords, Address, Value);
}

/// Steps return 1 to end the loop, as bpf_loop wants, and otherwise 0.
INLINE int emit(struct Walk *W, __u64 Kind, __u64 Value) {
  __u64 Count = W->Count;
  OPAQUE(Count);
  if (Count >= BpfMaxEntries) {
    W->Stack.End = FPCHAIN_END_BUFFER_FULL;
    return 1;
  }
  W->Stack.Entries[Count] =
      Kind << BpfKindShift | (Value & ((1ULL << BpfKindShift) - 1));
  W->Count = Count + 1;
  return 0;
}

INLINE __u64 mix(__u64 Hash, __u64 Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

#endif
