// The choice of engines.
#include "record/Console.h"
#include "record/Session.h"
#include "record/copy/Copy.h"
#include "record/offcpu/OffCpu.h"
#include "record/stop/Stop.h"

namespace fpchain::record {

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

static std::unique_ptr<Engine> makeClock(Session &S) {
  switch (S.Asked.Engine) {
  case EngineKind::Copy:
    return makeCopyEngine(S, nullptr);
  case EngineKind::Stop:
    return makeStopEngine(S);
  case EngineKind::Bpf:
    throw Failure("this build has no bpf engine; use --engine=auto");
  default:
    return makeCopyEngine(S, [&S](Engine &Copy) { moveToStop(S, Copy); });
  }
}

void startEngines(Session &S) {
  S.add(makeClock(S));
  if (S.Asked.OffCpu)
    S.add(makeOffCpuEngine(S));
}

} // namespace fpchain::record
