#include "record/copy/Copy.h"

#include "process/LiveMemory.h"
#include "record/Session.h"
#include "record/copy/CopySize.h"

namespace fpchain::record {

/// The size of copy with which a ring lasts for this long.
static uint32_t copyThatLasts(Session &S, Nanoseconds Span) {
  uint64_t Samples = std::max<uint64_t>(Span / S.Asked.period(), 4);
  // A record is under 64 KiB, and holds the kernel's frames too.
  return std::clamp<uint64_t>(S.sampleRings().Bytes / Samples / 1024, 8, 62) *
         1024;
}

uint32_t largestCopy(Session &S) { return copyThatLasts(S, 5 * Millisecond); }

Stack walkSample(Process &P, const Sample &S, const perf_event_attr &Attr,
                 size_t MaxBytes) {
  if (!S.Registers)
    return {};
  LiveMemory Code(P.anyThread());
  return P.Space.walkCopy(
      P.Space.registersFromPerf(Attr.sample_regs_user, S.Registers, &Code),
      S.Copy.substr(0, MaxBytes), &Code);
}

namespace {

class CopyEngine final : public Engine {
public:
  CopyEngine(Session &S, std::function<void(Engine &)> OnOutrun);

  std::string name() const override { return "copy"; }
  Nanoseconds interval() const override {
    return now() < WatchfulUntil ? Millisecond : 20 * Millisecond;
  }
  void poll() override;
  void finish() override;

private:
  void open();
  void close(EventSet &Old);
  void sample(const Record &R, const perf_event_attr &Attr);
  Stack walk(Process &P, const Sample &Taken, const perf_event_attr &Attr);

  Session &S;
  Series &Samples;
  std::function<void(Engine &)> OnOutrun;
  bool SeesKernel = maySampleKernel();
  CopySize Size;
  std::unique_ptr<EventSet> Events;
  /// Samples before this time count if they are the former events', and later
  /// ones if they are the present events'.
  Nanoseconds Handover = 0;
  /// While the size is in doubt, each sample that waits may be one more cut.
  Nanoseconds WatchfulUntil = 0;
  uint64_t LostByClosed = 0;
};

} // namespace

CopyEngine::CopyEngine(Session &S, std::function<void(Engine &)> OnOutrun)
    : S(S), Samples(S.cpuTime()), OnOutrun(std::move(OnOutrun)),
      Size(std::min(32U << 10, copyThatLasts(S, 40 * Millisecond)),
           largestCopy(S)) {
  S.HasKernelFrames |= SeesKernel;
  if (!SeesKernel)
    S.remark("time in the kernel is left out");
  open();
}

/// An event's size of copy cannot be changed, so new events take over.
void CopyEngine::open() {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_CPU_CLOCK);
  Attr.sample_period = S.Asked.period();
  Attr.inherit = true;
  Attr.exclude_kernel = !SeesKernel;
  requestStack(Attr, Size.bytes());
  auto New = std::make_unique<EventSet>(
      S.Targets, S.sampleRings(), Attr,
      [this, Attr](const Record &R) { sample(R, Attr); });
  New->addAll();
  std::unique_ptr<EventSet> Old = std::exchange(Events, std::move(New));
  WatchfulUntil = now() + 200 * Millisecond;
  if (Old) {
    Handover = now();
    close(*Old);
  }
}

void CopyEngine::close(EventSet &Old) {
  Old.disable();
  S.catchUp();
  LostByClosed += Old.lost();
  if (Old.Throttles)
    S.remark("the kernel throttled sampling, so lower -F");
}

Stack CopyEngine::walk(Process &P, const Sample &Taken,
                       const perf_event_attr &Attr) {
  Stack Result = walkSample(P, Taken, Attr, Size.need());
  if (Result.isWhole() || Taken.Copy.size() <= Size.need())
    return Result;
  Result = walkSample(P, Taken, Attr);
  if (Result.isWhole())
    do
      Size.raiseNeed();
    while (Size.need() < Taken.Copy.size() &&
           !walkSample(P, Taken, Attr, Size.need()).isWhole());
  return Result;
}

void CopyEngine::sample(const Record &R, const perf_event_attr &Attr) {
  bool IsPresent =
      Attr.sample_stack_user == Events->attributes().sample_stack_user;
  if (IsPresent != (R.Time >= Handover))
    return;
  Process *P = S.Targets.find(R.Pid);
  if (!P) {
    ++Samples.Lost;
    return;
  }
  Sample Taken(R, Attr);
  Stack User = walk(*P, Taken, Attr);
  S.Profile.sample(Samples, *P, R.Tid, R.Time, User, Taken.KernelPcs);
  if (Attr.sample_stack_user != Size.bytes())
    return;
  // The kernel may be bringing in the very page at which a copy has ended.
  bool WasFull = Taken.Copy.size() == Size.bytes();
  if (User.End == FPCHAIN_END_COPY_EXHAUSTED &&
      (WasFull || Taken.KernelPcs.empty()))
    Size.noteCut(WasFull);
  Size.noteSample();
}

void CopyEngine::poll() {
  if (uint32_t Bytes = Events->attributes().sample_stack_user;
      Bytes != Size.bytes())
    try {
      open();
    } catch (const Failure &) {
      // A process may have ceased to be dumpable. Its events still work.
      Size.stayAt(Bytes);
    }
  if (OnOutrun && Size.isOutrun())
    std::exchange(OnOutrun, nullptr)(*this);
}

void CopyEngine::finish() {
  close(*Events);
  Events.reset();
  Samples.Lost += std::max(LostByClosed, S.sampleRings().Lost);
}

std::unique_ptr<Engine> makeCopyEngine(Session &S,
                                       std::function<void(Engine &)> OnOutrun) {
  return std::make_unique<CopyEngine>(S, std::move(OnOutrun));
}

} // namespace fpchain::record
