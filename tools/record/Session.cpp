#include "record/Session.h"

#include "base/FileName.h"
#include "record/Console.h"

#include <sstream>

namespace fpchain::record {

Session::Session(const Settings &Asked, Signals &Incoming, Child *Command)
    : Asked(Asked), Pid(Command ? Command->pid() : Asked.Pid),
      Incoming(Incoming), Command(Command) {
  Targets.AwaitsExec = Command;
  watch(*Incoming.descriptor());
}

Session::~Session() {
  // The last may use those before it.
  while (!Engines.empty())
    Engines.pop_back();
}

Engine &Session::add(std::unique_ptr<Engine> New) {
  if (std::string Name = New->name(); !Name.empty())
    EngineNames += (EngineNames.empty() ? "" : ", then ") + Name;
  Targets.observe(*New);
  return *Engines.emplace_back(std::move(New));
}

void Session::retire(Engine &Old) {
  if (!Retired.insert(&Old).second)
    return;
  Old.finish();
  Targets.forget(Old);
}

void Session::noteHeld(pid_t Tid) {
  for (const auto &E : Engines)
    E->threadHeld(Tid);
}

void Session::noteExit(pid_t Tid, int WaitStatus) {
  if (Command && Tid == Pid)
    Command->noteExit(WaitStatus);
}

RingSet &Session::sampleRings() {
  constexpr size_t Most = 4 << 20, Least = 256 << 10, Total = 16 << 20;
  size_t Bytes = Most;
  while (Bytes > Least && Bytes * sysconf(_SC_NPROCESSORS_CONF) > Total)
    Bytes /= 2;
  if (!SampleRings)
    SampleRings = &Buffers.add(Bytes, /*WakeAtOnce=*/false);
  return *SampleRings;
}

Series &Session::cpuTime() {
  if (!CpuTime)
    CpuTime = &Profile.addSeries(PERF_COUNT_SW_CPU_CLOCK, Asked.period());
  return *CpuTime;
}

bool Session::sleep(Nanoseconds Until) {
  Nanoseconds Span = Until - std::min(Until, now());
  for (const auto &E : Engines)
    if (!Retired.count(E.get()))
      Span = std::min(Span, E->interval());
  std::vector<pollfd> All = Watched;
  for (const RingSet &Set : Buffers.sets())
    for (const Ring &R : Set.PerCpu)
      All.push_back({*R.event(), POLLIN, 0});
  timespec Timeout = {time_t(Span / Second), long(Span % Second)};
  ppoll(All.data(), All.size(), &Timeout, nullptr);
  if (All.front().revents)
    while (std::optional<signalfd_siginfo> Signal = Incoming.next()) {
      if (Command)
        Command->forward(*Signal);
      else if (Signals::asksToEnd(*Signal))
        return false;
    }
  return true;
}

bool Session::hasTargetExited() {
  return Command ? Command->hasExited() : !Targets.find(Pid);
}

static std::string describeStacks(const Series &S) {
  // Rounded down, so that 100% means all.
  uint64_t PerMille = S.Whole * 1000 / S.Samples;
  std::string Text = std::to_string(PerMille / 10) + "." +
                     std::to_string(PerMille % 10) + "% whole";
  return S.Cut ? Text + ", " + std::to_string(S.Cut) + " cut" : Text;
}

std::string Session::counted(uint64_t Samples) const {
  return std::to_string(Samples) + (Asked.At.empty() ? " samples" : " hits");
}

std::string Session::summary() const {
  Series First = Profile.total();
  std::string Line =
      "wrote " + counted(First.Samples) + " to " + Profile.path() +
      (Asked.At.empty() ? "; engine " : "; probe ") + EngineNames;
  if (First.Samples)
    Line += "; " + describeStacks(First);
  for (const std::string &Text : Remarks)
    Line += "; " + Text;
  if (Targets.missedNews())
    Line += "; some mappings or forks came too fast to follow";
  return Line + "; " +
         (Asked.At.empty() ? std::to_string(First.Lost) : counted(First.Lost)) +
         " lost";
}

void Session::begin() {
  // Only what cannot fail for want of permission may replace an older file.
  if (Asked.At.empty())
    Targets.follow(Pid);
  startEngines(*this);
  std::ostringstream Name;
  base::expandFileName(Name, Asked.Output.c_str(), Pid);
  Profile.open(Name.str(), HasKernelFrames);
  Targets.observeLast(Profile);
  Tasks::describe(*Targets.find(Pid), Profile);
  Profile.flush();
  for (const auto &E : Engines)
    E->begin();
  if (Command) {
    Targets.AwaitsExec = false;
    return Command->release();
  }
  say("recording " + threadName(Pid) + " (" + std::to_string(Pid) +
      ") with the " + EngineNames + (Asked.At.empty() ? " engine" : " probe") +
      (Asked.Duration ? "" : "; Ctrl-C ends it"));
}

void Session::run() {
  constexpr Nanoseconds FlushInterval = 100 * Millisecond;
  begin();
  Nanoseconds Start = now(), NextFlush = Start + FlushInterval;
  if (Asked.Duration)
    End = Start + Asked.Duration;
  while (sleep(std::min(NextFlush, End))) {
    catchUp();
    Targets.recover();
    for (const auto &E : Engines)
      if (!Retired.count(E.get()))
        E->poll();
    if (Horizon >= End || hasTargetExited())
      break;
    if (Horizon < NextFlush && !Profile.wantsFlush())
      continue;
    Profile.flush();
    NextFlush = Horizon + FlushInterval;
    // The news of its exit may have been lost.
    if (!Command && !readStatus(Pid).lives() && listThreads(Pid).empty())
      break;
    // A command has the terminal to itself.
    if (!Command)
      showProgress(seconds(Horizon - Start) + ", " +
                   counted(Profile.total().Samples));
  }
  for (auto E = Engines.rbegin(); E != Engines.rend(); ++E)
    retire(**E);
  Profile.close();
  say(summary());
  if (!LateError.empty())
    throw Failure(LateError);
}

} // namespace fpchain::record
