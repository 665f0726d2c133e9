// The summary for a terminal: how far the stacks can be trusted, then the
// hottest functions, their callers, stacks and threads.
#include "Output.h"
#include "names/Verdict.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpchain::report {
namespace {

constexpr unsigned CallersShown = 3;

struct FunctionCost {
  const Function *Fn;
  Cost Self = {}, Total = {};
  std::map<uint32_t, Cost> Callers = {}; ///< Of its own samples, by name.
  const Stack *LastSeenIn = nullptr;
};

class Summary {
public:
  Summary(const Profile &P, const Event &E, unsigned Top, raw_ostream &OS)
      : P(P), E(E), Top(Top), OS(OS) {}

  void printWholeness();
  void printFunctions();
  void printStacks();
  void printThreads();

private:
  std::string share(Cost C) const { return formatv("{0,6:f1}%", E.percent(C)); }
  std::vector<FunctionCost> addUpFunctions() const;

  const Profile &P;
  const Event &E;
  unsigned Top;
  raw_ostream &OS;
};

} // namespace

static std::string counted(uint64_t Count, StringRef Noun) {
  return formatv("{0:N} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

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

std::string describeTotals(const Profile &P, const Event &E) {
  std::string Text = counted(E.Total.Samples, "sample") + " of " + E.Name;
  if (E.IsClock)
    Text += formatv(", {0:f2} s of CPU time", double(E.Total.Weight) / 1e9);
  Text += ", " + counted(E.Threads.size(), "thread");
  if (P.DroppedSamples)
    Text += "; " + counted(P.DroppedSamples, "sample") + " dropped";
  return Text;
}

std::string describeWholeShare(const Event &E) {
  Cost Whole = costOf(E, Verdict::Whole);
  double Most = Whole.Samples == E.Total.Samples ? 100 : 99.9;
  return formatv("{0:f1}%", std::min(E.percent(Whole), Most));
}

void Summary::printWholeness() {
  if (!E.HasUserStacks) {
    OS << "Whole stacks: none were recorded\n";
    return;
  }
  OS << formatv("Whole stacks: {0} ({1:N} of {2:N})\n", describeWholeShare(E),
                costOf(E, Verdict::Whole).Samples, E.Total.Samples);
  std::map<uint32_t, Cost> Libraries;
  std::map<uint32_t, std::map<uint32_t, Cost>> FunctionsOf;
  for (const Stack &S : E.Stacks) {
    if (S.Ending != Verdict::Broken)
      continue;
    const Function &Fn = lastKnownFunction(P, S);
    Libraries[Fn.LibraryName] += S.Total;
    if (!Fn.IsPlaceholder)
      FunctionsOf[Fn.LibraryName][Fn.Name] += S.Total;
  }
  for (auto [Library, C] : heaviest(Libraries, Top)) {
    OS << share(C) << "  broke in " << P.Strings[Library];
    for (auto [Name, Unused] : heaviest(FunctionsOf[Library], 1))
      OS << ", most often at " << P.Strings[Name];
    OS << '\n';
  }
  if (Cost Cut = costOf(E, Verdict::Cut); Cut.Samples)
    OS << share(Cut) << "  were cut at the recorder's depth limit\n";
}

std::vector<FunctionCost> Summary::addUpFunctions() const {
  std::vector<FunctionCost> Costs;
  std::vector<uint32_t> IndexOf;
  DenseMap<uint64_t, uint32_t> ByIdentity;
  for (const Function &Fn : P.Functions) {
    auto [Entry, IsNew] = ByIdentity.try_emplace(Fn.identity(), Costs.size());
    if (IsNew)
      Costs.push_back({&Fn});
    IndexOf.push_back(Entry->second);
  }
  std::vector<Frame> Frames;
  for (const Stack &S : E.Stacks) {
    P.expand(S, Frames);
    for (Frame F : Frames) {
      FunctionCost &C = Costs[IndexOf[F.Function]];
      if (std::exchange(C.LastSeenIn, &S) != &S) // recursion counts once
        C.Total += S.Total;
    }
    FunctionCost &Leaf = Costs[IndexOf[Frames.back().Function]];
    Leaf.Self += S.Total;
    Leaf.Callers[Frames.size() > 1 ? P.function(Frames.end()[-2]).Name : 0] +=
        S.Total;
  }
  erase_if(Costs, [](const FunctionCost &C) { return !C.Self.Samples; });
  llvm::sort(Costs, [](const FunctionCost &A, const FunctionCost &B) {
    return std::tie(B.Self.Weight, A.Fn) < std::tie(A.Self.Weight, B.Fn);
  });
  return Costs;
}

void Summary::printFunctions() {
  std::vector<FunctionCost> Costs = addUpFunctions();
  OS << "\nHottest functions, and their callers\n   self   total\n";
  for (const FunctionCost &C : ArrayRef(Costs).take_front(Top)) {
    OS << share(C.Self) << ' ' << share(C.Total) << "  "
       << P.Strings[C.Fn->Name];
    if (!C.Fn->IsPlaceholder)
      OS << "  (" << P.Strings[C.Fn->LibraryName] << ')';
    OS << '\n';
    for (auto [Name, Part] : heaviest(C.Callers, CallersShown))
      if (Name)
        OS.indent(17) << share(Part) << " from " << P.Strings[Name] << '\n';
  }
}

void Summary::printStacks() {
  constexpr size_t LineWidth = 100, Indent = 9, InnerShown = 8, OuterShown = 4;
  OS << "\nHottest stacks, innermost frame first\n";
  std::vector<MergedStack> Merged =
      mergeByName(P, E, /*KeepThreadsApart=*/false);
  std::vector<Frame> Frames;
  for (const MergedStack &M : ArrayRef(Merged).take_front(Top)) {
    P.expand(*M.Example, Frames);
    std::vector<std::string> Names;
    for (Frame F : reverse(Frames))
      Names.emplace_back(P.Strings[P.function(F).Name]);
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
  OS << "\nBusiest threads\n";
  for (auto [Tid, C] : heaviest(Costs, Top))
    OS << share(C) << "  " << P.Strings[E.Threads.at(Tid).Name] << " (" << Tid
       << ")\n";
}

void writeText(const Profile &P, const Event &E, unsigned Top,
               raw_ostream &OS) {
  OS << P.Title << ": " << describeTotals(P, E) << '\n';
  Summary S(P, E, Top, OS);
  S.printWholeness();
  S.printFunctions();
  S.printStacks();
  S.printThreads();
}

} // namespace fpchain::report
