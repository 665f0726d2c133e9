// The summary for a terminal. For each event: how far its stacks can be
// trusted, then the hottest functions, their callers, stacks and threads.
#include "Functions.h"
#include "Output.h"
#include "Words.h"
#include "names/PythonFrames.h"
#include "names/Verdict.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpchain::report {
namespace {

constexpr unsigned CallersShown = 3;

class Summary {
public:
  Summary(const Profile &P, const Event &E, unsigned Top, raw_ostream &OS)
      : P(P), E(E), Top(Top), OS(OS), Functions(P),
        Sums(Functions.addUp(P, E)) {}

  void printWholeness();
  void printMending();
  void printBySelf();
  void printByTotal();
  void printStacks();
  void printThreads();

private:
  std::string share(Cost C) const { return figure(E, C); }
  size_t shareWidth() const { return share({}).size(); }
  void printHeading(StringRef Title);
  void printFunction(uint32_t Id);

  const Profile &P;
  const Event &E;
  unsigned Top;
  raw_ostream &OS;
  FunctionList Functions;
  std::vector<Figures> Sums;
};

} // namespace

static std::vector<std::pair<uint32_t, Cost>>
heaviest(const std::map<uint32_t, Cost> &Costs, size_t Count) {
  std::vector<std::pair<uint32_t, Cost>> Sorted(Costs.begin(), Costs.end());
  llvm::sort(Sorted, [](const auto &A, const auto &B) {
    return std::tie(B.second.Weight, A.first) <
           std::tie(A.second.Weight, B.first);
  });
  Sorted.resize(std::min(Count, Sorted.size()));
  return Sorted;
}

void Summary::printWholeness() {
  OS << "Whole stacks: " << describeWholeShare(E);
  if (!E.HasUserStacks) {
    OS << '\n';
    return;
  }
  std::map<Verdict, Cost> ByEnding;
  std::map<uint32_t, Cost> Libraries;
  std::map<uint32_t, std::map<uint32_t, Cost>> FunctionsOf;
  Cost TooDeep, Outran;
  for (const Stack &S : E.Stacks) {
    ByEnding[S.Ending] += S.Total;
    if (S.Ending == Verdict::Cut)
      (S.OutranCopy ? Outran : TooDeep) += S.Total;
    if (S.Ending != Verdict::Broken)
      continue;
    const Function &Fn = lastKnownFunction(P, S);
    Libraries[Fn.LibraryName] += S.Total;
    if (!Fn.IsPlaceholder)
      FunctionsOf[Fn.LibraryName][Fn.Name] += S.Total;
  }
  OS << formatv(" ({0:N} of {1:N})\n", ByEnding[Verdict::Whole].Samples,
                E.Total.Samples - ByEnding[Verdict::None].Samples);
  for (auto [Library, C] : heaviest(Libraries, Top)) {
    OS << share(C) << "  broke in " << P.Strings[Library];
    for (auto [Name, Unused] : heaviest(FunctionsOf[Library], 1))
      OS << ", most often at " << P.Strings[Name];
    OS << '\n';
  }
  if (TooDeep.Samples)
    OS << share(TooDeep) << "  were cut at the recorder's depth limit\n";
  if (Outran.Samples)
    OS << share(Outran)
       << "  were cut where the stack's copy ended; fpchain record "
          "--engine=stop reads it all\n";
  if (Cost Trusted = E.costWhere([](const Stack &S) { return S.IsTrusted; });
      Trusted.Samples)
    OS << share(Trusted) << "  have a frame that no table vouches for\n";
  if (Cost Bare = costWithoutPythonFrames(P, E); Bare.Samples)
    OS << share(Bare) << "  are in Python, and lack its frames\n";
}

void Summary::printMending() {
  auto CostOf = [&](CallerState State) {
    return E.costWhere([&](const Stack &S) { return S.Caller == State; });
  };
  Cost Restored = CostOf(CallerState::Restored);
  Cost Missing = CostOf(CallerState::Missing);
  if (!Restored.Samples && !Missing.Samples)
    return;
  OS << formatv("Restored callers: {0} ({1:f1}%)",
                counted(Restored.Samples, "stack"), E.percent(Restored));
  if (Missing.Samples)
    OS << formatv("; {0:N} more lack one that is not certain", Missing.Samples);
  OS << '\n';
}

void Summary::printHeading(StringRef Title) {
  OS << '\n'
     << Title << '\n'
     << right_justify("self", shareWidth())
     << right_justify("total", shareWidth() + 1) << '\n';
}

void Summary::printFunction(uint32_t Id) {
  OS << share(Sums[Id].Self) << ' ' << share(Sums[Id].Total) << "  "
     << Functions[Id].label() << '\n';
}

void Summary::printBySelf() {
  ArrayRef<uint32_t> IdOf = Functions.idsIn(P);
  // Of each function's own samples, by the caller's name.
  std::vector<std::map<uint32_t, Cost>> Callers(Functions.size());
  std::vector<Frame> Frames;
  for (const Stack &S : E.Stacks) {
    P.expand(S, Frames);
    if (Frames.size() > 1)
      Callers[IdOf[Frames.back().Function]]
             [P.function(Frames.end()[-2]).Name] += S.Total;
  }
  printHeading("Hottest functions, and their callers");
  for (uint32_t Id : heaviestIds(Functions.size(), Top, [&](uint32_t Id) {
         return Sums[Id].Self.Weight;
       })) {
    printFunction(Id);
    for (auto [Name, Part] : heaviest(Callers[Id], CallersShown))
      OS.indent(2 * shareWidth() + 3)
          << share(Part) << " from " << P.Strings[Name] << '\n';
  }
}

void Summary::printByTotal() {
  printHeading(E.IsClock ? "Functions by total time" : "Functions by total");
  auto Ids = to_vector(seq(Functions.size()));
  erase_if(Ids, [&](uint32_t Id) { return !Sums[Id].Total.Samples; });
  stable_sort(Ids, [&](uint32_t A, uint32_t B) {
    return std::tie(Sums[B].Total.Weight, Sums[A].Depth) <
           std::tie(Sums[A].Total.Weight, Sums[B].Depth);
  });
  // The frames that nearly all stacks begin with would fill the table.
  ArrayRef<uint32_t> Rows = Ids;
  size_t Trunk = Rows.take_while([&](uint32_t Id) {
                       return E.percent(Sums[Id].Total) >= 99 &&
                              E.percent(Sums[Id].Self) < 1;
                     })
                     .size();
  if (size_t Kept = Top / 2 + 1; Ids.size() > Top && Trunk > Kept + 1) {
    OS.indent(2 * shareWidth() + 3)
        << '(' << Trunk - Kept
        << " outer functions that are in nearly all stacks)\n";
    Rows = Rows.drop_front(Trunk - Kept);
  }
  for (uint32_t Id : Rows.take_front(Top))
    printFunction(Id);
}

void Summary::printStacks() {
  constexpr size_t LineWidth = 100, InnerShown = 8, OuterShown = 4;
  const size_t Indent = shareWidth() + 2;
  OS << (E.Unit == Event::WaitTime ? "\nLongest waits" : "\nHottest stacks")
     << ", innermost frame first\n";
  std::vector<MergedStack> Merged =
      mergeByName(P, E, /*KeepThreadsApart=*/false);
  std::vector<Frame> Frames;
  for (const MergedStack &M : ArrayRef(Merged).take_front(Top)) {
    P.expand(*M.Example, Frames);
    std::vector<std::string> Names;
    for (Frame F : reverse(Frames))
      Names.push_back(frameName(P, F));
    if (Names.size() > InnerShown + OuterShown + 1) {
      size_t Hidden = Names.size() - InnerShown - OuterShown;
      Names.erase(Names.begin() + InnerShown + 1, Names.end() - OuterShown);
      Names[InnerShown] = "(" + counted(Hidden, "frame") + ")";
    }
    OS << share(M.Total) << "  " << Names.front();
    size_t Column = Indent + Names.front().size();
    for (const std::string &Name : drop_begin(Names)) {
      if ((Column += Name.size() + 3) > LineWidth) {
        (OS << '\n').indent(Indent + 1);
        Column = Indent + Name.size() + 4;
      }
      OS << " < " << Name;
    }
    OS << '\n';
  }
}

void Summary::printThreads() {
  if (E.Threads.size() < 2)
    return;
  std::map<uint32_t, Cost> Costs;
  for (const auto &[Tid, T] : E.Threads)
    Costs[Tid] = T.Total;
  OS << (E.Unit == Event::WaitTime ? "\nThreads that waited most\n"
                                   : "\nBusiest threads\n");
  for (auto [Tid, C] : heaviest(Costs, Top))
    OS << share(C) << "  " << P.Strings[E.Threads.at(Tid).Name] << " (" << Tid
       << ")\n";
}

void writeText(const Subject &S, unsigned Top, raw_ostream &OS) {
  OS << S.P.Title << ": " << describeTotals(S) << '\n';
  for (const Event *E : S.Events) {
    if (S.Events.size() > 1)
      OS << "\n== " << measureName(*E) << " ==\n";
    Summary Of(S.P, *E, Top, OS);
    Of.printWholeness();
    Of.printMending();
    // A wait has all its self time in [off-cpu].
    if (E->Unit != Event::WaitTime)
      Of.printBySelf();
    Of.printStacks();
    if (E->HasUserStacks)
      Of.printByTotal();
    Of.printThreads();
  }
}

} // namespace fpchain::report
