// The processes that are being recorded, with their threads and their code, as
// they were at the time of the record that is being handled.
#ifndef FPCHAIN_TOOLS_RECORD_TASKS_H
#define FPCHAIN_TOOLS_RECORD_TASKS_H

#include "process/AddressSpace.h"
#include "record/events/Rings.h"

#include <set>

namespace fpchain::record {

class EventSet;

struct Process {
  pid_t Pid = 0;
  /// Never empty.
  std::set<pid_t> Threads;
  AddressSpace Space;

  /// One through which to read its memory.
  pid_t anyThread() const { return *Threads.begin(); }
};

class Observer {
public:
  virtual ~Observer() = default;

  /// After a fork, Tid is the new process's id. ParentTid is 0 if not known.
  virtual void threadStarted(Process &, pid_t /*Tid*/, pid_t /*ParentTid*/,
                             Nanoseconds) {}
  virtual void threadNamed(Process &, pid_t /*Tid*/, const std::string &,
                           bool /*ByExec*/, Nanoseconds) {}
  /// The thread is still among the process's.
  virtual void threadExited(Process &, pid_t /*Tid*/, Nanoseconds) {}
  /// The process has one thread left, and still has its former code.
  virtual void execBegins(Process &, Nanoseconds) {}
  virtual void mapped(Process &, const Region &, Nanoseconds) {}
};

class Tasks {
public:
  explicit Tasks(Rings &Source);
  ~Tasks();

  /// Follows a process and all that it makes from now on. If it is a command
  /// that has not begun, set AwaitsExec first. Throws a Failure.
  void follow(pid_t Pid);
  /// For a caller that learns of threads and code by other means than perf
  /// events: reads them from /proc, and tells the observers what is new.
  void refresh(pid_t Pid);
  /// For a tracer, which learns of each change as it happens. ParentTid may be
  /// 0.
  void noteStart(pid_t Pid, pid_t Tid, pid_t ParentTid, Nanoseconds = now());
  void noteExit(pid_t Tid);
  void noteExec(pid_t Pid);
  /// Reads the code of a thread's process from /proc.
  void remap(pid_t Tid);
  /// Refreshes every process if the kernel has dropped news of any.
  void recover();

  /// Observers hear of changes in the reverse order of these calls.
  void observe(Observer &O) { Observers.push_front(&O); }
  void observeLast(Observer &O) { Observers.push_back(&O); }
  void forget(Observer &O) { Observers.remove(&O); }
  /// Tells of the names and the code that a process has, as if they were new.
  static void describe(Process &P, Observer &To);

  /// Null if it is not being recorded.
  Process *find(pid_t Pid);
  Process *ownerOf(pid_t Tid);
  std::map<pid_t, Process> &processes() { return Processes; }
  std::vector<pid_t> threads() const;
  pid_t pidOf(pid_t Tid) const;
  Rings &rings() { return Source; }

  /// The command has not been released, so events must wait for its exec.
  bool AwaitsExec = false;
  /// Whether a mapping, a fork or an exec may have been missed.
  bool missedNews() const { return LostAtRecovery; }

private:
  void handle(const Record &R);
  void handleMapping(Process &P, const Record &R);
  void start(Process &P, pid_t Tid, pid_t ParentTid, Nanoseconds Time);
  void exit(Process &P, pid_t Tid, Nanoseconds Time);
  void exec(Process &P, Nanoseconds Time);

  Rings &Source;
  std::list<Observer *> Observers;
  std::map<pid_t, Process> Processes;
  std::unordered_map<pid_t, pid_t> Pids;
  ObjectFinder Files;
  /// Its own rings, so that a flood of samples cannot crowd the news out.
  RingSet *NewsRings = nullptr;
  std::unique_ptr<EventSet> News;
  uint64_t LostAtRecovery = 0;
};

} // namespace fpchain::record

#endif
