// Traces processes with their threads, forks and execs, so that they behave as
// if they were not traced.
//
// There is no way to detach: that needs a stop, and a stop interrupts system
// calls. The kernel lets go of every tracee, undisturbed, when the thread that
// attached exits. It does the same if we are killed. So one thread must make
// every call here, and then exit.
#ifndef FPCHAIN_TOOLS_PROCESS_TRACER_H
#define FPCHAIN_TOOLS_PROCESS_TRACER_H

#include "process/Ptrace.h"

#include <csignal>
#include <map>
#include <set>

namespace fpchain::process {

class Tracer {
public:
  /// In all but `exited`, the thread is stopped, and goes on after the call.
  struct Client {
    virtual ~Client() = default;
    /// A new thread or process, before its first instruction. It follows
    /// `spawned`, unless the parent was killed.
    virtual void started(pid_t /*Tid*/) {}
    /// Event is PTRACE_EVENT_CLONE, _FORK or _VFORK.
    virtual void spawned(pid_t /*Tid*/, pid_t /*Child*/, int /*Event*/) {}
    /// Any thread that execs takes the id of its process.
    virtual void execed(pid_t /*Pid*/, pid_t /*FormerTid*/) {}
    /// For a child of ours this was the one chance to get its wait status.
    virtual void exited(pid_t /*Tid*/, int /*Status*/) {}
    /// Whether we caused this signal. If not, the program gets it.
    virtual bool claims(pid_t Tid, const siginfo_t &Info) = 0;
    /// Acts on a signal that it has claimed.
    virtual void trapped(pid_t Tid, const siginfo_t &Info) = 0;
    /// The program is about to get a signal. Returns the one to deliver, or 0.
    virtual int signalled(pid_t /*Tid*/, siginfo_t &Info) {
      return Info.si_signo;
    }
    /// While it is true, `inCall` runs as each system call begins and ends.
    virtual bool wantsCalls(pid_t /*Tid*/) { return false; }
    virtual void inCall(pid_t /*Tid*/) {}
  };

  explicit Tracer(Client &User) : User(User) {}

  /// Attaches to every thread without stopping any. Throws a Failure.
  void attach(pid_t Pid);
  const std::set<pid_t> &threads() const { return Threads; }

  /// Handles the stops that there are now, each thread's at most once, so that
  /// none is starved. Call it after each SIGCHLD. Returns whether it found any.
  bool serve();
  /// Whether a new thread or process is known to be traced, and has not
  /// started.
  bool hasNewcomers() const;

private:
  void resume(pid_t Tid, int Signal = 0);
  void start(pid_t Tid, int Status);
  void resumeOrSuspend(pid_t Tid, int Status);
  void startOrphans();
  void restartWait(pid_t Tid);
  bool passOn(pid_t Tid, siginfo_t &Info);
  void handle(pid_t Tid, int Status, const siginfo_t &Info);

  Client &User;
  std::set<pid_t> Threads;
  /// New threads of which only the parent has told, and those that have only
  /// stopped themselves.
  std::set<pid_t> Announced;
  struct FirstStop {
    int Status;
    Nanoseconds Time;
  };
  std::map<pid_t, FirstStop> Unannounced;
  /// An epoll_wait that we have restarted. The thread's calls are traced until
  /// it makes another.
  struct Wait {
    Nanoseconds Deadline;
    unsigned CallStops;
  };
  std::map<pid_t, Wait> Waits;
  /// Job control has stopped them, and they run only to take a SIGTRAP.
  std::set<pid_t> Excused;
};

} // namespace fpchain::process

#endif
