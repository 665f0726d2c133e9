// Takes one thread through the traps that it meets: counts the call, runs the
// displaced instruction, and hides the buffer from signal handlers.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_PASSAGE_H
#define FPCHAIN_TOOLS_RECORD_PROBE_PASSAGE_H

#include "record/probe/Image.h"

namespace fpchain::record {

/// Each function serves the Tracer::Client's of the same name.
class Passage {
public:
  Passage(ProbeContext &Shared, pid_t Tid, std::shared_ptr<Image> Memory);
  Passage(const Passage &) = delete;
  ~Passage() { Memory->removeThread(Tid); }

  bool claims(const siginfo_t &Info);
  void trapped(const siginfo_t &Info);
  int signalled(siginfo_t &Info);
  bool wantsCalls() const;
  void inCall();

  const std::shared_ptr<Image> Memory;

private:
  /// A handler has interrupted a call that is counted but has not begun. If it
  /// returns, the thread meets the same trap again.
  struct Retry {
    Word Pc, Sp;
    bool HasReturned = false;
    /// After so many system calls, the handler is taken to have jumped away.
    unsigned Patience = 2000;
  };

  void hit(const Place &At);
  bool isRetry(Word Pc, Word Sp);
  void followResolver(const Place &At, const RegisterSet &AtEntry);
  void finishInstruction(RegisterSet &Registers);
  void blockTrapAgain() const;

  ProbeContext &Shared;
  const Isa &Set;
  pid_t Tid;
  /// As `claims` found it.
  StoppedThread Stopped;
  std::vector<Retry> Retries;
  /// The loader runs a library's code before it tells of the library.
  bool IsLoading = false;
  bool HandlesTraps = false;
};

} // namespace fpchain::record

#endif
