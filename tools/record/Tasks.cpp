#include "record/Tasks.h"

#include "record/events/EventSet.h"

#include <sstream>
#include <sys/sysmacros.h>

namespace fpchain::record {

Tasks::Tasks(Rings &Source) : Source(Source) {}
Tasks::~Tasks() = default;

Process *Tasks::find(pid_t Pid) {
  auto Found = Processes.find(Pid);
  return Found == Processes.end() ? nullptr : &Found->second;
}

pid_t Tasks::pidOf(pid_t Tid) const {
  auto Found = Pids.find(Tid);
  return Found == Pids.end() ? 0 : Found->second;
}

Process *Tasks::ownerOf(pid_t Tid) { return find(pidOf(Tid)); }

std::vector<pid_t> Tasks::threads() const {
  std::vector<pid_t> All;
  for (const auto &[Pid, P] : Processes)
    All.insert(All.end(), P.Threads.begin(), P.Threads.end());
  return All;
}

void Tasks::start(Process &P, pid_t Tid, pid_t ParentTid, Nanoseconds Time) {
  if (!P.Threads.insert(Tid).second)
    return;
  Pids[Tid] = P.Pid;
  for (Observer *O : Observers)
    O->threadStarted(P, Tid, ParentTid, Time);
}

void Tasks::exit(Process &P, pid_t Tid, Nanoseconds Time) {
  if (!P.Threads.count(Tid))
    return;
  for (Observer *O : Observers)
    O->threadExited(P, Tid, Time);
  P.Threads.erase(Tid);
  Pids.erase(Tid);
  if (P.Threads.empty())
    Processes.erase(pid_t(P.Pid));
}

/// The other threads have gone, and the one that is left has the process's id.
void Tasks::exec(Process &P, Nanoseconds Time) {
  start(P, P.Pid, 0, Time);
  for (pid_t Tid : std::set(P.Threads))
    if (Tid != P.Pid)
      exit(P, Tid, Time);
  for (Observer *O : Observers)
    O->execBegins(P, Time);
  P.Space = AddressSpace();
}

void Tasks::handleMapping(Process &P, const Record &R) {
  std::string_view Rest = R.Body.substr(2 * sizeof(pid_t));
  Mapping M;
  M.Start = take<uint64_t>(Rest);
  M.End = M.Start + take<uint64_t>(Rest);
  M.Offset = take<uint64_t>(Rest);
  auto Major = take<uint32_t>(Rest);
  M.Device = makedev(Major, take<uint32_t>(Rest));
  M.Inode = take<uint64_t>(Rest);
  // The inode's generation, the protection and the flags come first.
  M.Path = Rest.substr(16).data();
  const Region &Added = P.Space.map(M, Files.find(R.Tid, M));
  for (Observer *O : Observers)
    O->mapped(P, Added, R.Time);
}

void Tasks::handle(const Record &R) {
  Process *P = find(R.Pid);
  if (!P)
    return;
  std::string_view Rest = R.Body;
  auto Pid = take<pid_t>(Rest);
  if (R.Type == PERF_RECORD_MMAP2)
    return handleMapping(*P, R);
  if (R.Type == PERF_RECORD_COMM) {
    auto Tid = take<pid_t>(Rest);
    bool ByExec = R.Misc & PERF_RECORD_MISC_COMM_EXEC;
    if (ByExec)
      exec(*P, R.Time);
    for (Observer *O : Observers)
      O->threadNamed(*P, Tid, std::string(Rest.substr(0, Rest.find('\0'))),
                     ByExec, R.Time);
    return;
  }
  take<pid_t>(Rest);
  auto Tid = take<pid_t>(Rest);
  if (R.Type == PERF_RECORD_EXIT)
    return exit(*P, Tid, R.Time);
  if (R.Type == PERF_RECORD_FORK)
    noteStart(Pid, Tid, R.Tid, R.Time);
}

void Tasks::noteStart(pid_t Pid, pid_t Tid, pid_t ParentTid, Nanoseconds Time) {
  const Process *Parent = ownerOf(ParentTid);
  auto [Child, IsNew] = Processes.try_emplace(Pid, Process{Pid, {}, {}});
  if (IsNew && Parent)
    Child->second.Space = Parent->Space;
  start(Child->second, Tid, ParentTid, Time);
}

void Tasks::noteExit(pid_t Tid) {
  if (Process *P = ownerOf(Tid))
    exit(*P, Tid, now());
}

void Tasks::noteExec(pid_t Pid) {
  noteStart(Pid, Pid, 0);
  Process &P = *find(Pid);
  exec(P, now());
  for (Observer *O : Observers)
    O->threadNamed(P, Pid, threadName(Pid), true, now());
}

void Tasks::remap(pid_t Tid) {
  if (Process *P = ownerOf(Tid))
    for (uint64_t Start : P->Space.mapAll(Tid, Files))
      for (Observer *O : Observers)
        O->mapped(*P, *P->Space.find(Start), now());
}

void Tasks::follow(pid_t Pid) {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_DUMMY);
  Attr.inherit = Attr.task = Attr.comm = Attr.comm_exec = true;
  Attr.mmap = Attr.mmap2 = true;
  NewsRings = &Source.add(128 << 10, /*WakeAtOnce=*/true);
  News = std::make_unique<EventSet>(*this, *NewsRings, Attr,
                                    [this](const Record &R) { handle(R); });
  // A thread that was not yet added may have made another. In a process that
  // makes them without pause, those of the last round have inherited.
  constexpr unsigned MaxRounds = 8;
  bool Found = true;
  for (unsigned I = 0; I < MaxRounds && std::exchange(Found, false); ++I)
    for (pid_t Tid : listThreads(Pid))
      Found |= !News->has(Tid) && News->add(Tid);
  observe(*News);
  refresh(Pid);
  if (!find(Pid))
    throw Failure("process " + std::to_string(Pid) + " has exited");
}

void Tasks::refresh(pid_t Pid) {
  Nanoseconds Time = now();
  std::vector<pid_t> Living = listThreads(Pid);
  std::set<pid_t> Gone;
  if (Process *P = find(Pid))
    Gone = P->Threads;
  for (pid_t Tid : Living) {
    Process &P = Processes[Pid];
    P.Pid = Pid;
    start(P, Tid, 0, Time);
    Gone.erase(Tid);
  }
  for (pid_t Tid : Gone)
    exit(*find(Pid), Tid, Time);
  Process *P = find(Pid);
  if (!P || AwaitsExec)
    return;
  P->Space = AddressSpace();
  P->Space.mapAll(P->anyThread(), Files);
  for (Observer *O : Observers)
    describe(*P, *O);
}

void Tasks::recover() {
  if (!NewsRings || NewsRings->Lost == LostAtRecovery)
    return;
  LostAtRecovery = NewsRings->Lost;
  std::set<pid_t> Family;
  for (auto [Tid, Pid] : Pids) {
    Family.insert(Pid);
    std::istringstream Children(
        readFile(procPath(Pid, "task/" + std::to_string(Tid) + "/children")));
    for (pid_t Child; Children >> Child;)
      Family.insert(Child);
  }
  for (pid_t Pid : Family)
    refresh(Pid);
}

void Tasks::describe(Process &P, Observer &To) {
  Nanoseconds Time = now();
  for (pid_t Tid : P.Threads)
    To.threadNamed(P, Tid, threadName(Tid), false, Time);
  // A reader takes the first file to be the program.
  for (bool OfProgram : {true, false})
    for (const auto &[Start, R] : P.Space.regions())
      if ((R.File.get() == P.Space.program()) == OfProgram)
        To.mapped(P, R, Time);
}

} // namespace fpchain::record
