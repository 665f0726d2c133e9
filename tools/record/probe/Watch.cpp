#include "record/probe/Watch.h"

#include "process/LiveMemory.h"
#include "record/copy/Copy.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

namespace fpchain::record {

constexpr uint32_t CopyBytes = 8192, RecordBytes = CopyBytes + 512;

static perf_event_attr eventOf(ProbeKind Kind) {
  perf_event_attr Attr = baseEvent(0);
  Attr.disabled = true;
  if (Kind == ProbeKind::Uprobe) {
    static const auto Type = uint32_t(
        strtoul(readFile("/sys/bus/event_source/devices/uprobe/type").c_str(),
                nullptr, 10));
    Attr.type = Type;
  } else {
    Attr.type = PERF_TYPE_BREAKPOINT;
    Attr.bp_type = HW_BREAKPOINT_X;
    Attr.bp_len = sizeof(long);
  }
  return Attr;
}

std::string whyNoWatch(ProbeKind Kind) {
  if (std::string Why = whyNoEvents(); !Why.empty())
    return Why;
  perf_event_attr Attr = eventOf(Kind);
  if (Kind == ProbeKind::Uprobe) {
    if (!Attr.type)
      return "this kernel has no uprobe events, or /sys is not mounted";
    // The kernel looks at our rights before it misses the path.
    return !openEvent(Attr, 0, -1) && errno == EINVAL
               ? ""
               : "a uprobe needs CAP_SYS_ADMIN; run as root";
  }
  if (const Isa *Set = isaOf(&hostAbi()); Set && Set->StepsOverBreakpoints)
    return "this architecture's kernel switches off the breakpoints of a "
           "thread that stops at one";
  Attr.bp_addr = uintptr_t(&whyNoWatch);
  return openEvent(Attr, 0, -1)
             ? ""
             : "there are no hardware breakpoints here (" + errorText() + ")";
}

static void stopThread(const Descriptor &Event, bool AtEachSample) {
  fcntl(*Event, F_SETFL, AtEachSample ? O_ASYNC : 0);
}

Descriptor Watch::open(perf_event_attr Wanted, unsigned Period) const {
  Wanted.sample_period = Period;
  Descriptor Event = openEvent(Wanted, Tid, -1);
  if (Event && signalAtEachSample(Event, Tid, SIGSTOP))
    return Event;
  return Descriptor();
}

Watch::Watch(ProbeKind Kind, const Place &At, pid_t Tid, Hits &To)
    : At(At), Tid(Tid), To(To), Path(At.File->path()), Attr(eventOf(Kind)),
      // Only root may lock as much memory as it likes.
      RingBytes(Kind == ProbeKind::Uprobe ? 256 << 10 : 64 << 10) {
  if (Kind == ProbeKind::Uprobe) {
    Attr.uprobe_path = uintptr_t(Path.c_str());
    Attr.probe_offset = At.Offset;
  } else {
    Attr.bp_addr = At.Address;
  }
  requestStack(Attr, CopyBytes);
  Descriptor Event = open(Attr, 1);
  if (!Event && errno == ESRCH)
    return;
  if (!Event)
    throw Failure(errno == ENOSPC
                      ? "no hardware breakpoint is free"
                      : "the kernel refuses the event (" + errorText() + ")");
  // Without a ring, each hit is read at its stop.
  Copies.emplace(std::move(Event), RingBytes);
  ioctl(*Copies->event(), PERF_EVENT_IOC_ENABLE, 0);
}

Watch::~Watch() {
  if (!Copies)
    return;
  ioctl(*Copies->event(), PERF_EVENT_IOC_DISABLE, 0);
  drain(nullptr);
  if (uint64_t Count; read(*Copies->event(), &Count, sizeof Count) > 0)
    To.lose(At, Count - std::min(Count, Recorded));
}

Stack Watch::walk(Process &P, const Record &R, const StoppedThread *Thread) {
  Sample Taken(R, Attr);
  // Python's frames and fibers are not on the stack.
  if (!P.Space.hasPython() && !P.Space.hasRuntime())
    if (Stack Copied = walkSample(P, Taken, Attr);
        Copied.End != FPCHAIN_END_COPY_EXHAUSTED) {
      CalmSince = Calm++ ? CalmSince : R.Time;
      return Copied;
    }
  Calm = 0;
  if (Brake)
    Patience *= 8;
  slowDown();
  if (!Thread || !Taken.Registers)
    return walkSample(P, Taken, Attr);
  LiveMemory Memory(Tid);
  return P.Space.walk(P.Space.registersFromPerf(Attr.sample_regs_user,
                                                Taken.Registers, &Memory),
                      Memory, Thread->ThreadPointer);
}

void Watch::drain(const StoppedThread *AtLastHit) {
  while (std::optional<Record> R = *Copies ? Copies->front() : std::nullopt) {
    if (R->Type == PERF_RECORD_SAMPLE) {
      const StoppedThread *Thread = Copies->hasMore() ? nullptr : AtLastHit;
      To.record(At, Tid, R->Time,
                [&](Process &P) { return walk(P, *R, Thread); });
      ++Recorded;
    }
    Copies->pop();
  }
}

void Watch::serve(const StoppedThread &Thread, int Sender) {
  if (!Copies || (Sender != *Copies->event() && Sender != *Brake))
    return;
  // A uprobe stops it after the first instruction, which may have been a jump.
  Word Pc = isaOf(&hostAbi())->pcOf(Thread.Set);
  bool IsAtEntry = Pc - At.Address < MaxInstructionBytes;
  if (!*Copies && IsAtEntry) {
    To.record(At, Tid, now(),
              [&](Process &P) { return P.Space.walk(Thread, Tid); });
    ++Recorded;
  }
  drain(IsAtEntry ? &Thread : nullptr);
  if (Brake || Calm < Patience)
    return;
  if (now() - CalmSince < std::exchange(Calm, 0) * 10 * Millisecond) {
    perf_event_attr Counter = Attr;
    Counter.disabled = false;
    Counter.sample_type = Counter.sample_regs_user = Counter.sample_stack_user =
        0;
    Brake = open(Counter, RingBytes / RecordBytes - 1);
    stopThread(Copies->event(), !Brake);
  }
}

void Watch::catchUp() {
  if (Brake)
    drain(nullptr);
}

void Watch::slowDown() {
  if (Brake)
    stopThread(Copies->event(), true);
  Brake = Descriptor();
}

} // namespace fpchain::record
