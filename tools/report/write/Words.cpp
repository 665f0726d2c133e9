#include "Words.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace fpchain::report {

std::string counted(uint64_t Count, StringRef Noun) {
  return formatv("{0:N} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

static std::string seconds(uint64_t Ns) {
  return formatv("{0:f2} s", double(Ns) / 1e9);
}

std::string amount(const Event &E, uint64_t Weight) {
  if (!E.IsClock)
    return formatv("{0:N}", Weight);
  double Ms = double(Weight) / 1e6;
  if (Ms >= 999.5)
    return seconds(Weight);
  return formatv(Weight && Ms < 10 ? "{0:f1} ms" : "{0:f0} ms", Ms);
}

std::string figure(const Event &E, Cost C) {
  std::string Share = formatv("{0,6:f1}%", E.percent(C));
  if (E.Unit == Event::WaitTime || E.Unit == Event::Hits)
    Share += formatv(" {0,10}", amount(E, C.Weight));
  return Share;
}

std::string measureName(const Event &E) {
  switch (E.Unit) {
  case Event::CpuTime:
    return "CPU time";
  case Event::WaitTime:
    return "off-CPU time";
  case Event::Hits:
    return "hits";
  case Event::Count:
    break;
  }
  return E.Name;
}

std::string frameName(const Profile &P, Frame F) {
  const Function &Fn = P.function(F);
  if (Fn.Kind != Function::Interpreted || !Fn.SourceFile)
    return P.Strings[Fn.Name].str();
  return formatv("{0} ({1}:{2})", P.Strings[Fn.Name], P.Strings[Fn.SourceFile],
                 uint32_t(F.Line));
}

uint64_t lostHits(const Profile &P) {
  uint64_t Lost = 0;
  for (const Event &E : P.Events)
    Lost += E.Unit == Event::Hits ? E.Lost : 0;
  return Lost;
}

uint64_t droppedSamples(const Profile &P) {
  return P.DroppedSamples - std::min(P.DroppedSamples, lostHits(P));
}

static std::string describeEvent(const Event &E) {
  if (E.Unit == Event::Hits)
    return counted(E.Total.Weight, "hit") + " of " + E.Name;
  if (E.Unit == Event::WaitTime)
    return seconds(E.Total.Weight) + " off CPU";
  std::string Text = counted(E.Total.Samples, "sample") + " of " + E.Name;
  if (E.Unit == Event::CpuTime)
    Text += ", " + seconds(E.Total.Weight) + " of CPU time";
  return Text;
}

static std::string describe(const Profile &P, ArrayRef<const Event *> Events,
                            uint64_t WallNs) {
  std::string Text;
  std::set<uint32_t> Threads;
  for (const Event *E : Events) {
    Text += describeEvent(*E) + ", ";
    for (uint32_t Tid : make_first_range(E->Threads))
      Threads.insert(Tid);
  }
  Text += counted(Threads.size(), "thread");
  if (WallNs)
    Text += ", " + seconds(WallNs) + " of wall time";
  if (uint64_t Dropped = droppedSamples(P))
    Text += "; " + counted(Dropped, "sample") + " dropped";
  if (uint64_t Lost = lostHits(P))
    Text += "; " + utostr(Lost) + " hits lost";
  return Text;
}

std::string describeTotals(const Subject &S) {
  return describe(S.P, ArrayRef<Event *>(S.Events), S.ToNs - S.FromNs) +
         (S.Filters.empty() ? "" : "; only " + S.Filters);
}

std::string describeTotals(const Profile &P, const Event &E) {
  return describe(P, {&E}, P.DurationNs);
}

std::string describeWholeShare(const Event &E) {
  if (!E.HasUserStacks)
    return "none were recorded";
  Cost Whole =
      E.costWhere([](const Stack &S) { return S.Ending == Verdict::Whole; });
  Cost Judged =
      E.costWhere([](const Stack &S) { return S.Ending != Verdict::None; });
  if (Whole.Samples == Judged.Samples)
    return "100.0%";
  double Share =
      100 * double(Whole.Weight) / double(std::max<uint64_t>(Judged.Weight, 1));
  return formatv("{0:f1}%", std::min(Share, 99.9));
}

StringRef describeEnding(const Event &E, const Stack &S) {
  if (!E.HasUserStacks)
    return "";
  if (S.Ending == Verdict::Cut)
    return "[cut stacks]";
  return S.Ending == Verdict::Broken ? "[broken stacks]" : "";
}

} // namespace fpchain::report
