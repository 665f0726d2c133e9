#include "record/probe/Hits.h"

namespace fpchain::record {

Hits::Hits(Session &S, const Catalog &Functions) : S(S) {
  // Readers count the samples of a breakpoint as hits, whatever made them.
  for (const FunctionName &Name : Functions.names()) {
    ByFunction.push_back(&S.Profile.addSeries(0, 1, Name.text()));
    ByFunction.back()->Attr.type = PERF_TYPE_BREAKPOINT;
  }
}

Stack Hits::record(const Place &At, pid_t Tid, Nanoseconds Time,
                   const std::function<Stack(Process &)> &Walk) {
  constexpr Nanoseconds LookInterval = 20 * Millisecond;
  Process *P = S.Targets.ownerOf(Tid);
  if (!P || IsAbandoned) {
    lose(At, 1);
    return {};
  }
  if (ThreadName &Name = Names[Tid]; Time >= Name.NextLook) {
    Name.NextLook = Time + LookInterval;
    if (std::string Text = threadName(Tid); !Text.empty() && Text != Name.Text)
      S.Profile.threadNamed(*P, Tid, Name.Text = Text, false, Time);
  }
  Stack Result = Walk(*P);
  if (!Result.isWhole() && Time >= NextRemap) {
    NextRemap = Time + LookInterval;
    S.Targets.remap(Tid);
    Result = Walk(*P);
  }
  S.Profile.sample(*ByFunction[*At.Function], *P, Tid, Time, Result);
  return Result;
}

} // namespace fpchain::record
