// Functions are judged in rounds. A round may discover functions, and learn
// which never return or pop arguments; the next judges again those to which
// that can matter. Most need one round. Last, any bytes of code that nothing
// explains are tried as functions, so that none go unmentioned.
#include "check/flow/Program.h"
#include "check/flow/Function.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace fpchain::check {
namespace {

/// After this many rounds, what is learnt of callees is no longer passed on.
constexpr unsigned MaxRefiningRounds = 32;
/// After this many, code that is still unexplained is reported as such.
constexpr unsigned MaxGuessingRounds = 32;

/// Data, or the tail of a function, can decode as instructions, but seldom as a
/// function that balances its stack.
bool isPlausible(const Analysis &Guess) {
  return Guess.verdict() < Verdict::Undecided ||
         (!Guess.MakesNoSense &&
          (Guess.Does.PoppedBytes == 0 || !Guess.Callees.empty()));
}

class Program {
public:
  Program(const Image &Binary, const UnwindTables &Unwind,
          fpchain_layout Layout)
      : Binary(Binary), Arch(*Binary.Arch), Map(Binary, Unwind),
        World{Binary, Unwind, Map, Layout} {}

  std::vector<JudgedFunction> run();

private:
  struct Judged {
    Analysis Result;
    uint64_t Pc = 0, End = 0;
    size_t OtherEntries = 0;
    bool IsStale = false;
  };

  template <class Fn> void inParallel(size_t Count, Fn Work) const;
  bool needsAnalysis(const Region &, bool Fragments) const;
  bool analyzeRound(bool Fragments);
  std::vector<Range> unexplainedCode() const;
  bool guessFunctions();
  void guessIn(Range, Lifter &, std::vector<uint64_t> &Starts,
               std::vector<Range> &Unknown) const;
  void holdToPromise(const Region &, Analysis &) const;
  std::vector<JudgedFunction> collect();

  const Image &Binary;
  const Target &Arch;
  CodeMap Map;
  Surroundings World;
  DenseMap<uint64_t, Judged> Results; ///< By the start of the region.
  DenseSet<uint64_t> Continued;
  std::vector<Range> UnknownCode;
  unsigned Rounds = 0, GuessingRounds = 0;
};

/// Calls Work with each index below Count, and a lifter for its thread.
template <class Fn> void Program::inParallel(size_t Count, Fn Work) const {
  constexpr size_t Batch = 64;
  parallelFor(0, divideCeil(Count, Batch), [&](size_t First) {
    std::unique_ptr<Lifter> Code = Arch.createLifter(Binary);
    for (size_t I = First * Batch; I < std::min(Count, (First + 1) * Batch);
         ++I)
      Work(I, *Code);
  });
}

bool Program::needsAnalysis(const Region &R, bool Fragments) const {
  if (R.Known == Region::Gap ||
      (R.IsFragment && (!Fragments || Continued.contains(R.Begin))))
    return false;
  auto Found = Results.find(R.Begin);
  if (Found == Results.end())
    return true;
  const Judged &Old = Found->second;
  bool LostCode = any_of(Old.Result.Covered, [&](Range C) {
    return C.End > R.End && C.Begin < Old.End;
  });
  return Old.IsStale || Old.Pc != R.Pc || (Old.End != R.End && LostCode) ||
         Old.OtherEntries != R.OtherEntries.size();
}

/// Returns whether there was anything to do.
bool Program::analyzeRound(bool Fragments) {
  std::vector<const Region *> Due;
  for (const Region &R : Map.Regions)
    if (needsAnalysis(R, Fragments))
      Due.push_back(&R);
  if (Due.empty())
    return false;
  std::vector<Analysis> Done(Due.size());
  inParallel(Due.size(), [&](size_t I, Lifter &Code) {
    Done[I] = analyzeFunction(World, *Due[I], Code);
  });

  std::vector<uint64_t> Discovered;
  DenseSet<uint64_t> Changed;
  for (auto [R, Result] : zip(Due, Done)) {
    if (!R->IsGuess || !Result.MakesNoSense)
      append_range(Discovered, Result.Discovered);
    Continued.insert_range(Result.Continues);
    if (!(std::exchange(World.Behaviors[R->Begin], Result.Does) == Result.Does))
      Changed.insert(R->Begin);
    Results[R->Begin] = {std::move(Result), R->Pc, R->End,
                         R->OtherEntries.size()};
  }
  if (++Rounds < MaxRefiningRounds)
    for (auto &[Begin, J] : Results)
      if (J.Result.IsUnbalanced || !J.Result.Covered.empty())
        J.IsStale |= any_of(J.Result.Callees, [&](uint64_t Pc) {
          return Changed.contains(Arch.addressOf(Pc));
        });
  Map.addFunctions(Discovered, /*AreGuesses=*/false);
  return true;
}

std::vector<Range> Program::unexplainedCode() const {
  std::vector<Range> Explained, Rest;
  for (const auto &[Begin, J] : Results)
    append_range(Explained, J.Result.Covered);
  mergeRanges(Explained);
  for (const Region &R : Map.Regions) {
    if (R.Known == Region::Sized)
      continue;
    auto Next =
        partition_point(Explained, [&](Range E) { return E.End <= R.Begin; });
    for (uint64_t At = R.Begin; At < R.End; At = Next++->End) {
      uint64_t End =
          Next == Explained.end() ? R.End : std::min(R.End, Next->Begin);
      if (At < End)
        Rest.push_back({At, End});
      if (Next == Explained.end())
        break;
    }
  }
  return Rest;
}

/// Reads a stretch of unexplained code as one function after another.
void Program::guessIn(Range Left, Lifter &Code, std::vector<uint64_t> &Starts,
                      std::vector<Range> &Unknown) const {
  uint64_t LastPc = 0;
  if (const Region *Before = Map.regionAt(Left.Begin - 1))
    LastPc = Before->Known == Region::Gap ? Arch.ModeBit : Before->Pc;
  while (true) {
    uint64_t Start = skipFiller(Binary, Code, Left, LastPc);
    if (Start == Left.End)
      return;
    Left.Begin = Arch.addressOf(Start);
    if (GuessingRounds > MaxGuessingRounds)
      return Unknown.push_back(Left);

    Region Guess;
    static_cast<Range &>(Guess) = Left;
    Guess.Known = Region::Open;
    Guess.IsGuess = true;
    Guess.Pc = Binary.pcAt(Left.Begin, Left.End);
    Guess.HasGuessedMode = Arch.ModeBit;
    Analysis Result = analyzeFunction(World, Guess, Code);
    if (const Range *Run = findRange(Result.Covered, Left.Begin);
        Run && isPlausible(Result)) {
      Starts.push_back(LastPc = Result.Pc);
      // What lies between its pieces is left to the next round.
      for (Range Piece : Result.Covered)
        if (Piece.Begin < Left.End)
          Left.Begin = std::max(Left.Begin, std::min(Piece.End, Left.End));
      continue;
    }
    // Give up until something points at code again.
    auto Pointer = upper_bound(Binary.CodePointers, Left.Begin | Arch.ModeBit);
    uint64_t End = Pointer == Binary.CodePointers.end()
                       ? Left.End
                       : std::min(Left.End, Arch.addressOf(*Pointer));
    Unknown.push_back({Left.Begin, End});
    Left.Begin = End;
  }
}

/// Returns whether any function was added.
bool Program::guessFunctions() {
  ++GuessingRounds;
  std::vector<Range> Stretches = unexplainedCode();
  std::vector<std::vector<uint64_t>> Starts(Stretches.size());
  std::vector<std::vector<Range>> Unknown(Stretches.size());
  inParallel(Stretches.size(), [&](size_t I, Lifter &Code) {
    guessIn(Stretches[I], Code, Starts[I], Unknown[I]);
  });
  std::vector<uint64_t> All;
  UnknownCode.clear();
  for (size_t I = 0; I < Stretches.size(); ++I) {
    append_range(All, Starts[I]);
    append_range(UnknownCode, Unknown[I]);
  }
  return Map.addFunctions(All, /*AreGuesses=*/true);
}

/// Code that is only transparent falls short if the plugin promised records.
void Program::holdToPromise(const Region &R, Analysis &Result) const {
  const Promise *Claim = Binary.promiseAt(R.Begin);
  if (!Claim || Claim->Frames < FPCHAIN_FRAMES_CALLS || Result.LinksRecord ||
      Result.verdict() != Verdict::Transparent || !Result.SavesFrameRegister)
    return;
  if (!Result.Findings.empty() || Claim->Frames == FPCHAIN_FRAMES_ALL)
    Result.add({Problem::MissingRecord,
                Result.Findings.empty() ? R.Pc : Result.Findings.front().Pc,
                "it was compiled to have a record, and saves the frame "
                "register, but never links one"});
}

std::vector<JudgedFunction> Program::collect() {
  DenseSet<uint64_t> Called, SoundlyContinued;
  for (const auto &[Begin, J] : Results) {
    for (uint64_t Pc : J.Result.Callees)
      if (Continued.contains(Arch.addressOf(Pc)))
        Called.insert(Arch.addressOf(Pc));
    if (J.Result.verdict() != Verdict::Breaks)
      SoundlyContinued.insert_range(J.Result.Continues);
  }

  std::vector<JudgedFunction> All;
  std::unique_ptr<Lifter> Code = Arch.createLifter(Binary);
  for (const Region &R : Map.Regions) {
    auto Found = Results.find(R.Begin);
    if (Found == Results.end() || (R.IsFragment && Continued.contains(R.Begin)))
      continue;
    Analysis &Result = Found->second.Result;
    // A shared tail was judged as part of those that jump to it.
    if (SoundlyContinued.contains(R.Begin) && !Called.contains(R.Begin) &&
        (!R.IsGlobal || Result.IsUnbalanced))
      continue;
    if (R.Name.empty() && skipFiller(Binary, *Code, R, R.Pc) == R.End)
      continue;
    if (R.IsFragment && Result.verdict() >= Verdict::Undecided)
      Result.Findings = {{Problem::UnreachedCode, R.Pc,
                          "it continues a frame, but no jump to it was found"}};
    if (R.IsGuess && !isPlausible(Result))
      Result.Findings = {{Problem::UnknownCode, R.Pc,
                          "this may be data, or part of another function"}};
    holdToPromise(R, Result);
    Range Extent = R;
    if (R.Known == Region::Open) {
      Extent.End = R.Begin;
      for (Range Piece : Result.Covered)
        if (Piece.Begin < R.End)
          Extent.End = std::max(Extent.End, std::min(Piece.End, R.End));
    }
    All.push_back({Extent, R.Name, Result.verdict(), Result.LinksRecord,
                   std::move(Result.Findings)});
  }
  for (Range Bytes : UnknownCode)
    All.push_back({Bytes,
                   "",
                   Verdict::Undecided,
                   false,
                   {{Problem::UnknownCode, Binary.pcAt(Bytes.Begin, Bytes.End),
                     std::to_string(Bytes.End - Bytes.Begin) +
                         " bytes belong to no function, and may be data"}}});
  sort(All, [](const JudgedFunction &A, const JudgedFunction &B) {
    return A.Code.Begin < B.Code.Begin;
  });
  return All;
}

std::vector<JudgedFunction> Program::run() {
  do {
    while (analyzeRound(/*Fragments=*/false) ||
           analyzeRound(/*Fragments=*/true))
      ;
  } while (guessFunctions());
  return collect();
}

} // namespace

std::vector<JudgedFunction> judgeFunctions(const Image &Binary,
                                           const UnwindTables &Unwind,
                                           fpchain_layout Layout) {
  return Program(Binary, Unwind, Layout).run();
}

} // namespace fpchain::check
