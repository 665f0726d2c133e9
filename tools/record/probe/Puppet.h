// Runs a stopped thread for a few instructions or one system call, at once and
// with the program's signals held back.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_PUPPET_H
#define FPCHAIN_TOOLS_RECORD_PROBE_PUPPET_H

#include "record/probe/Isa.h"

namespace fpchain::record {

/// The thread must be at a stop whose signal, if any, may be dropped. It is
/// left at another such stop.
class Puppet {
public:
  Puppet(pid_t Tid, const Isa &Set);
  Puppet(const Puppet &) = delete;
  ~Puppet();

  /// Returns the registers, or nothing if the instruction faulted or trapped.
  std::optional<RegisterSet> step();
  /// Makes a call with the instruction that is at \p Gate, and restores the
  /// registers. Returns its result, or a negative errno value.
  int64_t call(Word Gate, long Number, const CallArguments &Arguments);

private:
  bool advance(int Request);

  pid_t Tid;
  const Isa &Set;
  uint64_t Mask;
  /// Those that cannot be blocked, and that came meanwhile.
  std::vector<int> Postponed;
  /// Another stop sees to job control, and restarts an interrupted call.
  bool NeedsStop = false;
};

uint64_t signalMask(pid_t Tid);
void setSignalMask(pid_t Tid, uint64_t Mask);

/// Delivers the signal at which a thread has stopped, and stops it again at its
/// handler's first instruction.
bool enterHandler(pid_t Tid, int Signal);

/// Whether the instruction at the pc caused it, and has not completed.
bool isFault(const siginfo_t &Info);
/// Whether a Watch sent it.
inline bool isFromWatch(const siginfo_t &Info) {
  return Info.si_signo == SIGSTOP && Info.si_code == POLL_IN;
}

} // namespace fpchain::record

#endif
