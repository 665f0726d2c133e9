// A command that the recorder starts, and the signals that the recorder gets.
#ifndef FPCHAIN_TOOLS_RECORD_CHILD_H
#define FPCHAIN_TOOLS_RECORD_CHILD_H

#include "process/System.h"

#include <csignal>
#include <optional>
#include <sys/signalfd.h>
#include <vector>

namespace fpchain::record {

/// Makes SIGCHLD and the signals that would end us readable, so that they come
/// between steps. Make it before any thread.
class Signals {
public:
  Signals();
  const process::Descriptor &descriptor() const { return Queue; }
  /// Does not wait.
  std::optional<signalfd_siginfo> next();
  static bool asksToEnd(const signalfd_siginfo &Signal);
  /// Gives a child what we were started with.
  void restore() const;

private:
  sigset_t FirstMask;
  void (*FirstOnChild)(int);
  process::Descriptor Queue;
};

class Child {
public:
  /// Forks, and holds the child just before its exec. Throws a Failure.
  Child(const std::string &Program, const std::vector<std::string> &Command,
        Signals &Incoming);
  /// Forks, and returns in the child too, where pid() is 0.
  Child(Signals &Incoming, bool SharesTerminal);
  pid_t pid() const { return Pid; }

  void release();
  bool isReleased() const { return !Gate; }

  /// Passes on a signal, unless it came from the terminal or the child: then
  /// the child has it already.
  void forward(const signalfd_siginfo &Signal) const;
  bool hasExited();
  /// A tracer collects the status in our place.
  void noteExit(int WaitStatus) { Status = WaitStatus; }

  /// Waits, passing signals on. A child that was not released exits at once.
  void wait();
  /// After that, returns its exit status or dies by its signal.
  int exitAlike() const;

private:
  Signals &Incoming;
  pid_t Pid;
  bool SharesTerminal = true;
  process::Descriptor Gate;
  std::optional<int> Status;
};

} // namespace fpchain::record

#endif
