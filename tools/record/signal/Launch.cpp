#include "Launch.h"

#include "Command.h"
#include "Outcome.h"
#include "Program.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::record;

static void prepend(const char *Variable, const Twine &Value) {
  const char *Old = getenv(Variable);
  setenv(Variable, (Old && *Old ? Value + ":" + Old : Value).str().c_str(), 1);
}

static void inject(const Injection &Plan) {
  if (Plan.NeedsSharedAsan)
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  StringRef Library = Plan.Library;
  // A space separates the entries of LD_PRELOAD.
  if (Library.contains(' ')) {
    prepend("LD_LIBRARY_PATH", sys::path::parent_path(Library));
    Library = sys::path::filename(Library);
  }
  if (!Library.empty())
    prepend("LD_PRELOAD", Library);
}

/// Returns the wait status. Signals that are sent to this process go to the
/// child; those from the terminal have reached it already.
static int waitFor(pid_t Child, const sigset_t &Watched) {
  for (;;) {
    siginfo_t Info;
    int Signal = sigwaitinfo(&Watched, &Info), Status;
    if (Signal == SIGCHLD && waitpid(Child, &Status, WNOHANG) == Child)
      return Status;
    if (Signal > 0 && Signal != SIGCHLD && Info.si_code != SI_KERNEL &&
        Info.si_pid != Child)
      kill(Child, Signal);
  }
}

static int exitAs(int Status) {
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  // The child's core file must not be replaced.
  rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  sigset_t None;
  sigemptyset(&None);
  signal(WTERMSIG(Status), SIG_DFL);
  sigprocmask(SIG_SETMASK, &None, nullptr);
  raise(WTERMSIG(Status));
  return 128 + WTERMSIG(Status);
}

static int launch(const std::string &Path, ArrayRef<const char *> Command,
                  StringRef Pattern) {
  std::vector<const char *> Argv = Command;
  Argv.push_back(nullptr);
  sigset_t Watched, Mask;
  sigemptyset(&Watched);
  for (int Signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&Watched, Signal);
  sigprocmask(SIG_BLOCK, &Watched, &Mask);
  // If it is ignored, the child's status is lost.
  auto OnChild = signal(SIGCHLD, SIG_DFL);
  pid_t Child = fork();
  if (Child < 0)
    return fail("cannot fork: " + sys::StrError());
  if (Child == 0) {
    signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Mask, nullptr);
    execvp(Path.c_str(), const_cast<char **>(Argv.data()));
    fail("cannot run " + Path + ": " + sys::StrError());
    _exit(ExitCannotRun);
  }
  int Status = waitFor(Child, Watched);
  printOutcome(Pattern, Child, Command[0]);
  return exitAs(Status);
}

std::string fpchain::record::whyNoSampler(const std::string &Path) {
  return toString(planInjection(Path).takeError());
}

int fpchain::record::runWithSampler(const std::string &Path,
                                    const std::vector<const char *> &Command,
                                    const std::string &Pattern) {
  Expected<Injection> Plan = planInjection(Path);
  if (!Plan)
    return fail(Twine("cannot profile ") + Command[0] + ": " +
                toString(Plan.takeError()));
  inject(*Plan);
  setenv("FPCHAIN_OUTPUT", Pattern.c_str(), 1);
  return launch(Path, Command, Pattern);
}
