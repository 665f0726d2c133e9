// SPDX-License-Identifier: (Apache-2.0 WITH LLVM-exception) OR GPL-2.0-only
//
// The walker in the kernel. One loop takes every kind of step, so a stack may
// change between them any number of times. Only addresses of code leave it.
//
// The kernel lets only GPL-compatible programs read user memory, so this file
// and the headers that it includes are under either licence, as you choose.
#include "record/bpf/kernel/Native.h"
#include "record/bpf/kernel/Python.h"

char License[] SEC("license") = "GPL";

// The kernel's structures. libbpf finds these fields by name when it loads us.
#pragma clang attribute push(__attribute__((preserve_access_index)),           \
                             apply_to = record)
struct task_struct {
  unsigned __state;
  struct task_struct *real_parent, *group_leader;
};
struct task_struct___x86 {
  struct {
    unsigned long fsbase;
  } thread;
};
struct task_struct___arm64 {
  struct {
    struct {
      unsigned long tp_value;
    } uw;
  } thread;
};
struct perf_event {
  struct perf_event *parent;
  __u64 id;
};
struct bpf_perf_event_data_kern {
  struct perf_event *event;
};
#pragma clang attribute pop

struct Round {
  void *Event;
  struct Walk *W;
};

static long takeRound(__u32 Index, struct Round *R) {
  struct Walk *W = R->W;
  __u64 Phase = W->Python.Phase, Anchor = W->Python.Anchor;
  int Ends;
  if (W->Installer.At)
    Ends = searchInstaller(W);
  else if (W->Links.FiberCandidate)
    Ends = tryFiber(W);
  else if (W->Links.FrameCandidate && !W->HasEnded)
    Ends = tryPushedFrame(W);
  else if (W->Links.Next.Anchor < W->FrameEnd)
    Ends = emitPushedFrame(W);
  else if (Phase == PythonFindsEnd)
    Ends = findSegmentEnd(W);
  else if (Phase == PythonWaits && W->FrameBegin <= Anchor &&
           Anchor < W->FrameEnd)
    Ends = emitPythonFrame(R->Event, W);
  else if (Phase == PythonFindsInterpreter)
    Ends = findInterpreter(W);
  else if (Phase == PythonFindsState)
    Ends = findState(W);
  else
    Ends = W->HasEnded || stepNative(W);
  if (Ends)
    return 1;
  return 0;
}

INLINE __u64 threadPointerOf(void *Task) {
  if (Settings.IsAArch64)
    return BPF_CORE_READ((struct task_struct___arm64 *)Task,
                         thread.uw.tp_value);
  return BPF_CORE_READ((struct task_struct___x86 *)Task, thread.fsbase);
}

/// An inherited event goes by the id of the one that the recorder opened.
INLINE __u64 sourceOf(struct bpf_perf_event_data_kern *Context) {
  struct perf_event *Event = BPF_CORE_READ(Context, event);
  struct perf_event *Parent = BPF_CORE_READ(Event, parent);
  Event = Parent ? Parent : Event;
  return BPF_CORE_READ(Event, id);
}

/// Until the recorder hears of a fork, the child has its parent's code.
GLOBAL int begin(struct Walk *W) {
  if (!W)
    return 0;
  struct task_struct *Task = bpf_get_current_task_btf();
  const struct BpfProcess *Process =
      bpf_task_storage_get(&Processes, Task->group_leader, NULL, 0);
  if (!Process)
    Process = bpf_task_storage_get(&Processes, Task->real_parent->group_leader,
                                   NULL, 0);
  if (Process)
    W->Process = *Process;
  else
    W->Process = (struct BpfProcess){};
  W->ThreadPointer = threadPointerOf(Task);
  bpf_probe_read_kernel(W->Context, Settings.StatusBytes,
                        (const void *)bpf_task_pt_regs(Task));
  ++W->Number;
  W->Count = W->HasEnded = W->IsLost = W->Jumps = W->Installer.At = 0;
  W->WindowAt = 1;
  W->Stack.Message = BpfStackMessage;
  W->Stack.Version = W->Process.Version;
  W->Stack.End = FPCHAIN_END_BUFFER_FULL;
  restore(W, false);
  beginLinks(W);
  beginPython(W);
  return 0;
}

/// Returns 0, so that the event writes no sample of its own. The kernel runs
/// one such program at a time on each processor.
INLINE int walk(void *Event, __u32 Trigger) {
  __u64 Start = Settings.IsTimed ? bpf_ktime_get_ns() : 0;
  __u32 Processor = bpf_get_smp_processor_id();
  struct Walk *W = bpf_map_lookup_elem(&Walks, &Processor);
  __u64 *Lost = bpf_map_lookup_elem(&Losses, &Trigger);
  if (!W || !Lost)
    return 0;
  begin(W);
  W->Stack.Source = sourceOf(Event);
  struct Round R = {Event, W};
  bpf_loop(Settings.MaxRounds, takeRound, &R, 0);
  W->Stack.Count = W->Count;
  W->Stack.Nanoseconds = Settings.IsTimed ? bpf_ktime_get_ns() - Start : 0;
  if (W->IsLost ||
      bpf_perf_event_output(Event, &Outputs, BPF_F_CURRENT_CPU, &W->Stack,
                            offsetof(struct BpfStack, Entries) +
                                atMost(W->Count, BpfMaxEntries) * WordBytes))
    __sync_fetch_and_add(Lost, 1);
  return 0;
}

SEC("perf_event") int on_clock(void *Event) { return walk(Event, BpfOnClock); }

/// A thread that is preempted does not wait.
SEC("perf_event") int on_switch(void *Event) {
  struct task_struct *Task = bpf_get_current_task_btf();
  return Task->__state ? walk(Event, BpfOnSwitch) : 0;
}
