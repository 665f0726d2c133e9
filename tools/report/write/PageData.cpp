// Packs every stack and sample for the page. page/data/profile.ts describes
// the parts, which are JSON for what has a name and LEB128 numbers for the
// rest.
#include "Console.h"
#include "Functions.h"
#include "Output.h"
#include "Words.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace fpchain::report {
namespace {

/// A browser needs about 50 bytes for each.
constexpr uint64_t MaxNodes = 40'000'000;
constexpr uint64_t MaxSlices = 1000;

/// The functions and sites that come before the profile's own.
constexpr StringLiteral Markers[] = {"all", "[broken stacks]", "[cut stacks]"};

/// Numbers keys in the order in which they come.
template <class Key> struct Numbering : MapVector<Key, uint32_t> {
  uint32_t idOf(const Key &K) {
    return this->insert({K, this->size()}).first->second;
  }
};

struct Row {
  uint32_t Stack, Thread, Slice;
  Cost Total;

  auto key() const { return std::tie(Stack, Thread, Slice); }
};

class Packer {
public:
  Packer(const Subject &S, const Subject *Base);
  Expected<PageData> pack();

private:
  uint32_t siteOf(const Profile &P, Frame F);
  uint64_t sliceOf(uint64_t Ns) const {
    return std::clamp(Ns / SliceNs, FirstSlice, FirstSlice + NumSlices - 1);
  }
  std::vector<Row> rowsOf(const Subject &Of, const Event &E);
  void addStack(ArrayRef<uint32_t> Path);
  void addSeries(const Subject &Of, const Event &E);
  json::Array measures() const;
  json::Array functions() const;
  json::Object header() const;

  const Subject &S;
  const Subject *Base;
  FunctionList Functions;
  uint64_t SliceNs = 1000, FirstSlice, NumSlices;

  Numbering<const Event *> Series;
  Numbering<StringRef> Files;
  /// Function, file, line, and whether it was inlined.
  Numbering<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>> Sites;
  /// Name, pid and tid.
  Numbering<std::tuple<StringRef, uint32_t, uint32_t>> Threads;
  std::vector<uint32_t> LastPath;
  std::string PackedStacks, PackedRows;
  uint64_t NumNodes = 1, NumStacks = 0, NumRows = 0;
};

} // namespace

static void put(std::string &Out, std::initializer_list<uint64_t> Numbers) {
  for (uint64_t Number : Numbers) {
    uint8_t Bytes[10];
    Out.append(reinterpret_cast<char *>(Bytes), encodeULEB128(Number, Bytes));
  }
}

Packer::Packer(const Subject &S, const Subject *Base)
    : S(S), Base(Base), Functions(S.P, Base ? &Base->P : nullptr) {
  // A round width, so that a range of slices can be given to --time.
  uint64_t ToNs = std::max(S.ToNs, Base ? Base->ToNs : 0);
  for (unsigned Step = 0; (ToNs - S.FromNs) / SliceNs >= MaxSlices; ++Step)
    SliceNs = Step % 3 == 1 ? SliceNs / 2 * 5 : SliceNs * 2;
  FirstSlice = S.FromNs / SliceNs;
  NumSlices = ToNs / SliceNs - FirstSlice + 1;
  for (uint32_t Id : seq(std::size(Markers)))
    Sites.idOf({Id, Files.idOf(""), 0, 0});
}

uint32_t Packer::siteOf(const Profile &P, Frame F) {
  return Sites.idOf({std::size(Markers) + Functions.idsIn(P)[F.Function],
                     Files.idOf(P.Strings[P.function(F).SourceFile]),
                     uint32_t(F.Line), uint32_t(F.IsInlined)});
}

/// In order of their keys, with each key once.
std::vector<Row> Packer::rowsOf(const Subject &Of, const Event &E) {
  const Profile &P = Of.P;
  DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> ThreadIds;
  std::vector<Row> Rows;
  Rows.reserve(E.Samples.size());
  for (const Sample &Each : E.Samples) {
    uint32_t Name = E.Stacks[Each.Stack].ThreadName;
    auto [Known, IsNew] = ThreadIds.try_emplace({Name, Each.Tid});
    if (IsNew)
      Known->second =
          Threads.idOf({P.Strings[Name], E.Threads.at(Each.Tid).Pid, Each.Tid});
    auto Add = [&, Thread = Known->second](uint64_t Ns, Cost C) {
      Rows.push_back(
          {Each.Stack, Thread, uint32_t(sliceOf(Ns) - FirstSlice), C});
    };
    // A wait is shared among the slices that it lasted, and counts in the last.
    uint64_t End = std::clamp(Each.TimeNs, P.StartNs, P.EndNs) - P.StartNs;
    uint64_t Left = Each.Weight;
    // In a damaged file, every wait may span the run.
    constexpr size_t MaxSharedRows = 4 << 20;
    bool IsShared = E.Unit == Event::WaitTime &&
                    Rows.size() < E.Samples.size() + MaxSharedRows;
    uint64_t At = IsShared ? End - std::min(End, Left) : End;
    while (sliceOf(At) < sliceOf(End) && (sliceOf(At) + 1) * SliceNs < End) {
      uint64_t Span = (sliceOf(At) + 1) * SliceNs - At;
      Add(At, {0, Span});
      Left -= Span;
      At += Span;
    }
    Add(At, {1, Left});
  }
  llvm::sort(Rows,
             [](const Row &A, const Row &B) { return A.key() < B.key(); });
  size_t Kept = 0;
  for (const Row &R : Rows) {
    if (Kept && Rows[Kept - 1].key() == R.key())
      Rows[Kept - 1].Total += R.Total;
    else
      Rows[Kept++] = R;
  }
  Rows.resize(Kept);
  return Rows;
}

/// Each stack ends at a node of its own, so its last frame is never shared.
void Packer::addStack(ArrayRef<uint32_t> Path) {
  auto Fresh = std::mismatch(Path.begin(), Path.end() - 1, LastPath.begin(),
                             LastPath.end())
                   .first;
  uint64_t Shared = Fresh - Path.begin();
  put(PackedStacks, {Shared, Path.size() - Shared});
  for (uint32_t Site : Path.drop_front(Shared))
    put(PackedStacks, {Site});
  NumNodes += Path.size() - Shared;
  ++NumStacks;
  LastPath = Path;
}

void Packer::addSeries(const Subject &Of, const Event &E) {
  // In this order, a stack shares the most with the one before it.
  auto Order = to_vector(seq<uint32_t>(E.Stacks.size()));
  llvm::sort(Order, [&](uint32_t Left, uint32_t Right) {
    const Stack &A = E.Stacks[Left], &B = E.Stacks[Right];
    if (A.Ending != B.Ending)
      return A.Ending < B.Ending;
    return std::lexicographical_compare(
        A.Locations.rbegin(), A.Locations.rend(), B.Locations.rbegin(),
        B.Locations.rend());
  });
  std::vector<Row> Rows = rowsOf(Of, E);
  DenseMap<uint64_t, uint32_t> SiteOfFrame;
  std::vector<Frame> Frames;
  std::vector<uint32_t> Path;
  for (auto [Done, Id] : enumerate(Order)) {
    if (Done % 1024 == 0)
      showProgress("packing the page", Done, Order.size());
    if (NumNodes > MaxNodes)
      return;
    Path.clear();
    if (StringRef Ending = describeEnding(E, E.Stacks[Id]); !Ending.empty())
      Path.push_back(find(Markers, Ending) - Markers);
    Of.P.expand(E.Stacks[Id], Frames);
    for (Frame F : Frames) {
      auto [Known, IsNew] = SiteOfFrame.try_emplace(bit_cast<uint64_t>(F));
      if (IsNew)
        Known->second = siteOf(Of.P, F);
      Path.push_back(Known->second);
    }
    addStack(Path);

    auto [First, Last] = std::equal_range(
        Rows.begin(), Rows.end(), Row{Id, 0, 0, {}},
        [](const Row &A, const Row &B) { return A.Stack < B.Stack; });
    put(PackedRows, {Series.idOf(&E), uint64_t(Last - First)});
    for (const Row &R : make_range(First, Last))
      put(PackedRows, {R.Thread, R.Slice, R.Total.Samples, R.Total.Weight});
    NumRows += Last - First;
  }
}

json::Array Packer::measures() const {
  json::Array All;
  auto Add = [&](std::string Name, StringRef Unit,
                 ArrayRef<const Event *> Events) {
    json::Array Own, OfBase;
    for (const Event *E : Events) {
      Own.push_back(Series.lookup(E));
      if (Base)
        OfBase.push_back(Series.lookup(Base->counterpart(*E)));
    }
    All.push_back(json::Object{{"name", std::move(Name)},
                               {"unit", Unit},
                               {"series", std::move(Own)},
                               {"baseSeries", std::move(OfBase)}});
  };
  const Event *Cpu = S.withUnit(Event::CpuTime);
  if (const Event *Waits = S.withUnit(Event::WaitTime); Cpu && Waits)
    Add("CPU and off-CPU time", "wall", {Cpu, Waits});
  static constexpr StringLiteral Units[] = {"events", "cpu", "wait", "hits"};
  for (const Event *E : S.Events)
    Add(E == S.withUnit(E->Unit) ? measureName(*E) : E->Name, Units[E->Unit],
        {E});
  return All;
}

static StringRef kindName(Function::KindType Kind) {
  switch (Kind) {
  case Function::Program:
    return "program";
  case Function::Library:
    return "library";
  case Function::Kernel:
    return "kernel";
  case Function::Jit:
    return "jit";
  case Function::Interpreted:
    return "interpreted";
  case Function::OffCpu:
    return "waiting";
  case Function::Unmapped:
    break;
  }
  return "unknown";
}

json::Array Packer::functions() const {
  json::Array All;
  auto Add = [&](StringRef Name, StringRef Library, StringRef Kind) {
    All.push_back(
        json::Object{{"name", Name}, {"library", Library}, {"kind", Kind}});
  };
  for (StringRef Marker : Markers)
    Add(Marker, "", "marker");
  for (uint32_t Id : seq(Functions.size()))
    Add(Functions[Id].Name, Functions[Id].Library,
        kindName(Functions[Id].Kind));
  return All;
}

json::Object Packer::header() const {
  json::Array ThreadList;
  for (auto [Name, Pid, Tid] : make_first_range(Threads))
    ThreadList.push_back(
        json::Object{{"name", Name}, {"pid", Pid}, {"tid", Tid}});
  const Event &First = *S.Events.front();
  return json::Object{
      {"title", S.P.Title},
      {"summary", describeTotals(S)},
      {"whole", First.HasUserStacks
                    ? describeWholeShare(First) + " whole stacks"
                    : "no stacks were recorded"},
      {"baseTitle", Base ? Base->P.Title : ""},
      {"baseSummary", Base ? describeTotals(*Base) : ""},
      {"functions", functions()},
      {"files", json::Array(make_first_range(Files))},
      {"threads", std::move(ThreadList)},
      {"measures", measures()},
      {"sliceNs", SliceNs},
      {"firstSlice", FirstSlice},
      {"slices", NumSlices},
      {"counts", json::Object{{"sites", Sites.size()},
                              {"nodes", NumNodes},
                              {"stacks", NumStacks},
                              {"rows", NumRows}}}};
}

Expected<PageData> Packer::pack() {
  for (const Subject *Of : {&S, Base})
    for (const Event *E : Of ? ArrayRef(Of->Events) : ArrayRef<Event *>())
      addSeries(*Of, *E);
  if (NumNodes > MaxNodes)
    return createStringError(S.P.Title +
                             ": its call tree has over 40 million frames, too "
                             "many for a page; try --time, --thread or "
                             "--no-inlines");
  PageData Data;
  raw_string_ostream(Data.Json) << json::Value(header());
  for (auto [Function, File, Line, IsInlined] : make_first_range(Sites))
    put(Data.Numbers, {Function, File, Line, IsInlined});
  (Data.Numbers += PackedStacks) += PackedRows;
  return Data;
}

Expected<PageData> packPage(const Subject &S, const Subject *Base) {
  return Packer(S, Base).pack();
}

} // namespace fpchain::report
