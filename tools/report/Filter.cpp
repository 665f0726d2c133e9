#include "Filter.h"
#include "Console.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace fpchain::report {

/// Leaves \p Ns alone if \p Text is empty.
static bool parseTime(StringRef Text, uint64_t &Ns) {
  if ((Text = Text.trim()).empty())
    return true;
  double Unit = 1e9, Value;
  if (Text.consume_back_insensitive("ms"))
    Unit = 1e6;
  else
    Text.consume_back_insensitive("s");
  if (Text.rtrim().getAsDouble(Value) || !(Value >= 0 && Value * Unit < 1e18))
    return false;
  Ns = std::llround(Value * Unit);
  return true;
}

std::string Filter::setRange(StringRef Text) {
  // perf's --time has a comma.
  char Separator = Text.contains('-') ? '-' : ',';
  auto [From, To] = Text.split(Separator);
  FromNs = 0;
  ToNs = UINT64_MAX;
  if (!Text.contains(Separator) || !parseTime(From, FromNs) ||
      !parseTime(To, ToNs))
    return "--time takes FROM-TO in seconds, such as 1.5-3, 2- or -500ms; not "
           "'" +
           printable(Text) + "'";
  return FromNs < ToNs ? "" : "--time " + Text.str() + " ends before it begins";
}

namespace {

/// The processes or the threads that are asked for, and those that are there.
class Choice {
public:
  Choice(const Profile &P, StringRef Noun, ArrayRef<std::string> Wanted)
      : P(P), Noun(Noun), Wanted(Wanted) {}

  /// \p Name is in Profile::Strings.
  bool admits(uint32_t Id, uint32_t Name) {
    auto [Entry, IsNew] = Seen.try_emplace({Id, Name}, Wanted.empty());
    if (IsNew)
      for (const std::string &Word : Wanted)
        Entry->second |= names(Word, Entry->first);
    return Entry->second;
  }

  /// Fails if something that was asked for is not there.
  Error check() const;

private:
  using Task = std::pair<uint32_t, uint32_t>;

  bool names(StringRef Word, Task T) const {
    // The kernel keeps 15 bytes of a name.
    constexpr size_t NameBytes = 15;
    return Word == utostr(T.first) || printable(Word) == P.Strings[T.second] ||
           printable(Word.take_front(NameBytes)) == P.Strings[T.second];
  }

  const Profile &P;
  StringRef Noun;
  ArrayRef<std::string> Wanted;
  std::map<Task, bool> Seen;
};

} // namespace

Error Choice::check() const {
  constexpr size_t MostListed = 10;
  for (const std::string &Word : Wanted) {
    if (any_of(make_first_range(Seen), [&](Task T) { return names(Word, T); }))
      continue;
    std::vector<std::string> Listed;
    for (auto [Id, Name] : make_first_range(Seen))
      Listed.push_back(formatv("{0} ({1})", P.Strings[Name], Id));
    if (Listed.size() > MostListed) {
      Listed.resize(MostListed);
      Listed.push_back(formatv("and {0} more", Seen.size() - MostListed));
    }
    return createStringError(P.Title + ": no samples of " + Noun + " '" + Word +
                             "'; it has " + join(Listed, ", "));
  }
  return Error::success();
}

/// Cuts a wait down to its part within the range, which may be none.
static void clipWait(Sample &Wait, uint64_t FromNs, uint64_t ToNs) {
  uint64_t Start = Wait.TimeNs - std::min(Wait.TimeNs, Wait.Weight);
  Wait.TimeNs = std::clamp(Wait.TimeNs, FromNs, ToNs);
  Wait.Weight = Wait.TimeNs - std::clamp(Start, FromNs, ToNs);
}

static std::string describe(const Filter &F, const Subject &S) {
  std::vector<std::string> Parts;
  if (!F.Processes.empty())
    Parts.push_back("process " + join(F.Processes, " or "));
  if (!F.Threads.empty())
    Parts.push_back("thread " + join(F.Threads, " or "));
  if (F.hasRange())
    Parts.push_back(formatv("{0:f3} s to {1:f3} s", double(S.FromNs) / 1e9,
                            double(S.ToNs) / 1e9));
  return printable(join(Parts, ", "));
}

Error Filter::apply(Subject &S) const {
  Profile &P = S.P;
  uint64_t SpanNs = std::max(P.EndNs - P.StartNs, P.DurationNs);
  S.FromNs = FromNs;
  S.ToNs = std::min(ToNs, SpanNs);
  if (isEmpty())
    return Error::success();
  if (hasRange() && !P.EndNs)
    return createStringError(P.Title + ": its samples have no times");
  if (FromNs > SpanNs)
    return createStringError(
        formatv("{0}: --time begins after the run, which lasted {1:f3} s",
                P.Title, double(SpanNs) / 1e9));

  uint64_t From = P.StartNs + FromNs;
  uint64_t To = P.StartNs + std::min(ToNs, SpanNs + 1);
  Choice ByProcess(P, "process", Processes), ByThread(P, "thread", Threads);
  for (Event *E : S.Events) {
    bool Waits = E->Unit == Event::WaitTime;
    if (Waits && hasRange())
      for (Sample &Wait : E->Samples)
        clipWait(Wait, From, To);
    E->keepOnly([&](const Sample &Each) {
      uint32_t Pid = E->Threads.at(Each.Tid).Pid;
      // Both are asked, so that each learns what there is.
      bool InProcess = ByProcess.admits(Pid, P.ProcessNames[Pid]);
      bool InThread =
          ByThread.admits(Each.Tid, E->Stacks[Each.Stack].ThreadName);
      bool InRange =
          Waits ? Each.Weight != 0 : Each.TimeNs >= From && Each.TimeNs < To;
      return InProcess && InThread && (InRange || !hasRange());
    });
  }
  for (const Choice *C : {&ByProcess, &ByThread})
    if (Error E = C->check())
      return E;
  S.Filters = describe(*this, S);
  erase_if(S.Events, [](const Event *E) { return E->Stacks.empty(); });
  if (S.Events.empty())
    return createStringError(P.Title + ": no samples in " + S.Filters);
  return Error::success();
}

} // namespace fpchain::report
