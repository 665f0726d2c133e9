// --callers: the tree of all the ways in which one function was reached.
#include "Functions.h"
#include "Output.h"
#include "Words.h"
#include "names/Symbols.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::report {

/// The names of the functions that have samples, heaviest first.
static SetVector<StringRef> sampledNames(const Subject &S) {
  FunctionList Functions(S.P);
  SetVector<StringRef> Names;
  for (const Event *E : S.Events) {
    std::vector<Figures> Sums = Functions.addUp(S.P, *E);
    for (uint32_t Id :
         heaviestIds(Functions.size(), SIZE_MAX,
                     [&](uint32_t Id) { return Sums[Id].Total.Weight; }))
      Names.insert(Functions[Id].Name);
  }
  return Names;
}

/// Names that hold \p Wanted come first, then those that a few edits give.
static std::vector<StringRef> nearNames(ArrayRef<StringRef> Names,
                                        StringRef Wanted) {
  constexpr size_t MostOffered = 5;
  const unsigned MostEdits = std::min<size_t>(2 + Wanted.size() / 4, 8);
  std::vector<std::pair<unsigned, StringRef>> Ranked;
  for (StringRef Name : Names) {
    StringRef Qualified = Name.split('(').first;
    StringRef Method = Qualified.substr(Qualified.rfind(':') + 1);
    unsigned Edits = Name.contains_insensitive(Wanted) ? 0 : MostEdits + 1;
    for (StringRef Part : {Name, Qualified, Method})
      Edits =
          std::min(Edits, Part.edit_distance_insensitive(
                              Wanted, /*AllowReplacements=*/true, MostEdits));
    if (Edits <= MostEdits)
      Ranked.emplace_back(Edits, Name);
  }
  stable_sort(Ranked, less_first());
  Ranked.resize(std::min(Ranked.size(), MostOffered));
  auto Near = make_second_range(Ranked);
  return {Near.begin(), Near.end()};
}

Expected<StringRef> findFunction(const Subject &S, StringRef Wanted) {
  SetVector<StringRef> Names = sampledNames(S);
  // As it was given, as the linker spells it, or as folded stacks do.
  StringRef Plain = Wanted.trim();
  Plain.consume_back("_[k]");
  std::string Demangled = demangleSymbol(Plain);
  for (StringRef Spelling : {Wanted, StringRef(Demangled)})
    if (auto Found = find(Names, Spelling); Found != Names.end())
      return *Found;

  std::vector<StringRef> Overloads;
  copy_if(Names, std::back_inserter(Overloads), [&](StringRef Name) {
    return Name.consume_front(Plain) && Name.starts_with("(") &&
           !Name.contains(")::");
  });
  if (Overloads.size() == 1)
    return Overloads.front();
  if (!Overloads.empty())
    return createStringError("'" + Wanted + "' is overloaded; choose '" +
                             join(Overloads, "' or '") + "'");
  std::vector<StringRef> Near = nearNames(Names.getArrayRef(), Plain);
  std::string Offer = "near names: ";
  if (Near.empty()) {
    Offer = "the heaviest are ";
    Near = Names.getArrayRef().take_front(5);
  }
  return createStringError(S.P.Title + ": no samples in a function named '" +
                           Wanted + "'; " + Offer + "'" + join(Near, "', '") +
                           "'");
}

namespace {

/// One way to the function: the names of its callers, nearest first.
struct Path {
  std::vector<StringRef> Callers;
  Cost Total;
};

/// The paths that agree in their first Depth callers.
struct Branch {
  ArrayRef<Path> Paths;
  size_t Depth;
  std::string Name;
  Cost Total = {};
  /// What stands before its own name, and before those of its callers.
  std::string Lead = {}, Margin = {};
};

} // namespace

/// Recursion is folded as on the page: when a function comes again, the stack
/// goes on from its first frame. So a path leads to the first frame of \p Name.
static std::vector<Path> pathsTo(const Profile &P, const Event &E,
                                 StringRef Name, Cost &Self) {
  std::vector<Path> Paths;
  std::vector<Frame> Frames;
  std::vector<uint32_t> Folded;
  std::vector<bool> IsOnPath(P.Strings.size());
  for (const Stack &S : E.Stacks) {
    P.expand(S, Frames);
    auto IsWanted = [&](Frame F) {
      return P.Strings[P.function(F).Name] == Name;
    };
    auto First = find_if(Frames, IsWanted);
    if (First == Frames.end())
      continue;
    if (IsWanted(Frames.back()))
      Self += S.Total;
    for (Frame F : make_range(Frames.begin(), First)) {
      uint32_t Caller = P.function(F).Name;
      for (; IsOnPath[Caller]; Folded.pop_back())
        IsOnPath[Folded.back()] = false;
      Folded.push_back(Caller);
      IsOnPath[Caller] = true;
    }
    Path &Way = Paths.emplace_back(Path{{}, S.Total});
    Way.Callers.reserve(Folded.size() + 1);
    for (; !Folded.empty(); Folded.pop_back()) {
      Way.Callers.push_back(P.Strings[Folded.back()]);
      IsOnPath[Folded.back()] = false;
    }
    if (StringRef Ending = describeEnding(E, S); !Ending.empty())
      Way.Callers.push_back(Ending);
  }
  llvm::sort(Paths, [](const Path &A, const Path &B) {
    return A.Callers < B.Callers;
  });
  return Paths;
}

/// Heaviest first.
static std::vector<Branch> callersOf(const Branch &B) {
  std::vector<Branch> Callers;
  ArrayRef<Path> Rest = B.Paths;
  while (!Rest.empty() && Rest.front().Callers.size() == B.Depth)
    Rest = Rest.drop_front();
  while (!Rest.empty()) {
    StringRef Name = Rest.front().Callers[B.Depth];
    size_t Count = 0;
    Cost Total;
    for (; Count < Rest.size() && Rest[Count].Callers[B.Depth] == Name; ++Count)
      Total += Rest[Count].Total;
    Callers.push_back({Rest.take_front(Count), B.Depth + 1, Name.str(), Total});
    Rest = Rest.drop_front(Count);
  }
  stable_sort(Callers, [](const Branch &X, const Branch &Y) {
    return X.Total.Weight > Y.Total.Weight;
  });
  return Callers;
}

/// Sums in one line the callers past the first \p Top, and those lighter than
/// \p Least. The heaviest stays, so that each branch goes on to its end.
static void abridge(std::vector<Branch> &Callers, size_t Top, uint64_t Least) {
  size_t Kept = 1;
  while (Kept < std::min(Top, Callers.size()) &&
         Callers[Kept].Total.Weight >= Least)
    ++Kept;
  if (Kept >= Callers.size())
    return;
  Branch Others{{}, 0, "(" + counted(Callers.size() - Kept, "other") + ")"};
  for (; Callers.size() > Kept; Callers.pop_back())
    Others.Total += Callers.back().Total;
  Callers.push_back(Others);
}

static void printTree(const Event &E, const Branch &Root, unsigned Top,
                      raw_ostream &OS) {
  uint64_t Least = Root.Total.Weight / (uint64_t(10) * Top);
  for (std::vector<Branch> Pending{Root}; !Pending.empty();) {
    Branch B = std::move(Pending.back());
    Pending.pop_back();
    OS << figure(E, B.Total) << "  " << B.Lead << B.Name << '\n';
    std::vector<Branch> Callers = callersOf(B);
    abridge(Callers, Top, B.Depth ? Least : 0);
    for (Branch &Caller : reverse(Callers)) {
      // A run of sole callers is not indented, or a deep stack would not fit.
      bool IsSole = B.Depth && Caller.Total.Samples == B.Total.Samples;
      bool IsLast = &Caller == &Callers.back();
      Caller.Lead = Caller.Margin = B.Margin;
      if (!IsSole) {
        Caller.Lead += IsLast ? "└─ " : "├─ ";
        Caller.Margin += IsLast ? "   " : "│  ";
      }
      Pending.push_back(Caller);
    }
  }
}

void writeCallers(const Subject &S, StringRef Name, unsigned Top,
                  raw_ostream &OS) {
  OS << S.P.Title << ": " << describeTotals(S) << '\n';
  for (const Event *E : S.Events) {
    Cost Self;
    std::vector<Path> Paths = pathsTo(S.P, *E, Name, Self);
    if (Paths.empty())
      continue;
    Branch Root{Paths, 0, Name.str()};
    for (const Path &Way : Paths)
      Root.Total += Way.Total;
    OS << "\nCallers, as shares of all " << measureName(*E) << " (total "
       << amount(*E, Root.Total.Weight) << ", self " << amount(*E, Self.Weight)
       << ")\n";
    printTree(*E, Root, Top, OS);
    if (!E->HasUserStacks)
      OS << "No stacks were recorded.\n";
  }
}

} // namespace fpchain::report
