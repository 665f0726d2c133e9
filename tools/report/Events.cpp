#include "Events.h"
#include "Console.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::report {

static void absorb(Event &Into, Event &From) {
  for (Sample S : From.Samples) {
    S.Stack += Into.Stacks.size();
    Into.Samples.push_back(S);
  }
  stable_sort(Into.Samples, [](const Sample &A, const Sample &B) {
    return A.TimeNs < B.TimeNs;
  });
  append_range(Into.Stacks, From.Stacks);
  for (const auto &[Tid, T] : From.Threads)
    if (auto [Entry, IsNew] = Into.Threads.try_emplace(Tid, T); !IsNew)
      Entry->second.Total += T.Total;
  Into.Name += ", " + From.Name;
  Into.Total += From.Total;
  Into.Lost += From.Lost;
  From = {};
}

/// A hit's stack ends in its probe's function, so hits can be counted together.
static void mergeProbes(Profile &P) {
  Event *First = nullptr;
  for (Event &E : P.Events) {
    if (E.Unit == Event::Hits && First)
      absorb(*First, E);
    else if (E.Unit == Event::Hits)
      First = &E;
  }
}

static Event *eventNamed(ArrayRef<Event *> Events, StringRef Wanted) {
  Event *Found = nullptr;
  for (Event *E : Events) {
    // perf appends modifiers, as in cycles:ppp and cycles/period=9/.
    StringRef Rest = E->Name;
    bool IsNear = Rest.consume_front(Wanted) && Rest.find_first_of(":/") == 0;
    if (E->Name == Wanted || (IsNear && !Found))
      Found = E;
  }
  return Found;
}

static bool goesWith(const Event &E, const Event &First, Format Kind) {
  bool MakeWallTime = E.IsClock && First.IsClock && E.Unit != First.Unit;
  switch (Kind) {
  case Format::Html:
    return true;
  case Format::Text:
    return MakeWallTime || E.Unit == Event::Hits;
  case Format::Folded:
    return MakeWallTime;
  case Format::Pprof:
    break;
  }
  return false;
}

Error chooseEvents(const Request &R, Subject &S) {
  if (R.EventName.empty())
    mergeProbes(S.P);
  std::vector<Event *> Present;
  std::vector<StringRef> Names;
  for (Event &E : S.P.Events) {
    if (!E.Stacks.empty()) {
      Present.push_back(&E);
      Names.emplace_back(E.Name);
    }
  }
  if (Present.empty())
    return Error::success();

  if (!R.EventName.empty()) {
    S.Events = {eventNamed(Present, R.EventName)};
    if (!S.Events.front())
      return createStringError("no samples of '" + R.EventName + "'; " +
                               S.P.Title + " has " + join(Names, ", "));
    return Error::success();
  }
  // CPU time comes before waiting, whichever was recorded first.
  std::stable_partition(Present.begin(), Present.end(), [](const Event *E) {
    return E->Unit != Event::WaitTime;
  });
  for (Event *E : Present)
    if (S.Events.empty() || goesWith(*E, *S.Events.front(), R.Kind))
      S.Events.push_back(E);
  if (S.Events.size() < Present.size())
    warn("showing " + S.Events.front()->Name + "; --event chooses among " +
         join(Names, ", "));
  return Error::success();
}

} // namespace fpchain::report
