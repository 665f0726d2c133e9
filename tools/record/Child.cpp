#include "record/Child.h"

#include "record/Console.h"
#include "record/signal/Launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tuple>

namespace fpchain::record {

using namespace process;

// If SIGCHLD is ignored, a child's status is lost.
Signals::Signals() : FirstOnChild(signal(SIGCHLD, SIG_DFL)) {
  sigset_t Set;
  sigemptyset(&Set);
  for (int Signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&Set, Signal);
  Queue = Descriptor(signalfd(-1, &Set, SFD_CLOEXEC | SFD_NONBLOCK));
  // With these blocked, a write fails with an error.
  sigaddset(&Set, SIGPIPE);
  sigaddset(&Set, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &Set, &FirstMask);
}

std::optional<signalfd_siginfo> Signals::next() {
  signalfd_siginfo Info;
  if (read(*Queue, &Info, sizeof Info) != sizeof Info)
    return std::nullopt;
  return Info;
}

bool Signals::asksToEnd(const signalfd_siginfo &Signal) {
  // A blocked signal arrives even though nohup has it ignored.
  struct sigaction OnHangUp;
  sigaction(SIGHUP, nullptr, &OnHangUp);
  return Signal.ssi_signo != SIGCHLD &&
         (Signal.ssi_signo != SIGHUP || OnHangUp.sa_handler != SIG_IGN);
}

void Signals::restore() const {
  signal(SIGCHLD, FirstOnChild);
  sigprocmask(SIG_SETMASK, &FirstMask, nullptr);
}

Child::Child(const std::string &Program,
             const std::vector<std::string> &Command, Signals &Incoming)
    : Incoming(Incoming) {
  std::vector<char *> Argv(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Argv[I] = const_cast<char *>(Command[I].c_str());
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC) || (Pid = fork()) < 0)
    throw Failure("cannot fork: " + errorText());
  Descriptor ChildsEnd(Ends[0]);
  Gate = Descriptor(Ends[1]);
  if (Pid)
    return;
  Gate = Descriptor();
  if (char Go; read(*ChildsEnd, &Go, 1) == 1) {
    Incoming.restore();
    execvp(Program.c_str(), Argv.data());
    say("error: cannot run " + Program + ": " + errorText());
  }
  _exit(ExitCannotRun);
}

Child::Child(Signals &Incoming, bool SharesTerminal)
    : Incoming(Incoming), Pid(fork()), SharesTerminal(SharesTerminal) {
  if (Pid < 0)
    throw Failure("cannot fork: " + errorText());
}

void Child::release() {
  // It fails only if the child has been killed.
  std::ignore = write(*Gate, "", 1);
  Gate = Descriptor();
}

void Child::forward(const signalfd_siginfo &Signal) const {
  if (!Status && Signal.ssi_signo != SIGCHLD &&
      (Signal.ssi_code != SI_KERNEL || !SharesTerminal) &&
      pid_t(Signal.ssi_pid) != Pid)
    kill(Pid, Signal.ssi_signo);
}

bool Child::hasExited() {
  // waitpid would also collect the stop of a child that we trace.
  siginfo_t Info = {};
  if (!Status && !waitid(P_PID, Pid, &Info, WEXITED | WNOHANG | WNOWAIT) &&
      Info.si_pid && Info.si_code != CLD_TRAPPED)
    waitpid(Pid, &Status.emplace(), 0);
  return Status.has_value();
}

void Child::wait() {
  Gate = Descriptor();
  while (!hasExited()) {
    pollfd Wanted = {*Incoming.descriptor(), POLLIN, 0};
    poll(&Wanted, 1, -1);
    while (std::optional<signalfd_siginfo> Signal = Incoming.next())
      forward(*Signal);
  }
}

int Child::exitAlike() const {
  if (WIFEXITED(*Status))
    return WEXITSTATUS(*Status);
  // The child's core file must not be replaced.
  rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  int Signal = WTERMSIG(*Status);
  sigset_t Only;
  sigemptyset(&Only);
  sigaddset(&Only, Signal);
  signal(Signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &Only, nullptr);
  raise(Signal);
  return 128 + Signal;
}

} // namespace fpchain::record
