// The choice of engines.
#include "record/Console.h"
#include "record/Session.h"
#include "record/bpf/Bpf.h"
#include "record/copy/Copy.h"
#include "record/offcpu/OffCpu.h"
#include "record/probe/Probe.h"
#include "record/stop/Stop.h"
#include "unwind/Guess.h"

namespace fpchain::record {

namespace {

/// Python's frames are on the heap, so no copy of a stack has them.
class PythonWatch final : public Engine {
public:
  PythonWatch(Session &S, Engine &Copy)
      : S(S), Copy(Copy), HasPython(S.Targets.find(S.Pid)->Space.hasPython()) {}

  void poll() override;
  void finish() override {
    if (HasPython && !S.isRetired(Copy) && !HasActed)
      warn("the copy engine has no Python frames; use --engine=auto");
  }
  void mapped(Process &P, const Region &, Nanoseconds) override {
    HasPython |= P.Space.hasPython();
  }

private:
  Session &S;
  Engine &Copy;
  bool HasPython, HasActed = false;
};

} // namespace

void PythonWatch::poll() {
  if (!HasPython || S.Asked.Engine != EngineKind::Auto || S.isRetired(Copy) ||
      std::exchange(HasActed, true))
    return;
  try {
    S.add(makeStopEngine(S));
  } catch (const Failure &Why) {
    return warn(std::string("no Python frames, since ") + Why.what());
  }
  S.retire(Copy);
}

static void moveToStop(Session &S, Engine &Copy) {
  try {
    S.add(makeStopEngine(S));
  } catch (const Failure &Why) {
    return warn(std::string("stacks outrun their copies and stay cut, since ") +
                Why.what());
  }
  S.retire(Copy);
  say("stacks outrun their copies and are cut; moving to the stop engine, "
      "which samples only time outside the kernel");
}

static void startCopy(Session &S, std::function<void(Engine &)> OnOutrun) {
  Engine &Copy = S.add(makeCopyEngine(S, std::move(OnOutrun)));
  S.add(std::make_unique<PythonWatch>(S, Copy));
}

/// Returns false if it cannot work here.
template <class Maker> static bool tryEngine(Session &S, Maker Make) try {
  S.add(Make());
  return true;
} catch (const Failure &) {
  return false;
}

/// No copy holds Python's frames, nor the goroutine above a system stack of
/// Go's.
static bool needsLiveMemory(const AddressSpace &Space) {
  return Space.hasPython() ||
         (Space.program() && unwind::isGo(Space.program()->image()));
}

static void startClock(Session &S, int &SwitchProgram) {
  switch (S.Asked.Engine) {
  case EngineKind::Copy:
    return startCopy(S, nullptr);
  case EngineKind::Stop:
    S.add(makeStopEngine(S));
    return;
  case EngineKind::Bpf:
    S.add(makeBpfEngine(S, SwitchProgram));
    return;
  default:
    if (!tryEngine(S, [&] { return makeBpfEngine(S, SwitchProgram); }) &&
        !(needsLiveMemory(S.Targets.find(S.Pid)->Space) &&
          tryEngine(S, [&] { return makeStopEngine(S); })))
      startCopy(S, [&S](Engine &Copy) { moveToStop(S, Copy); });
  }
}

void startEngines(Session &S) {
  if (!S.Asked.At.empty()) {
    S.add(makeProbeEngine(S));
    return;
  }
  int SwitchProgram = -1;
  startClock(S, SwitchProgram);
  if (S.Asked.OffCpu)
    S.add(makeOffCpuEngine(S, SwitchProgram));
}

} // namespace fpchain::record
