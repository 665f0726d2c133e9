#include "Launch.h"

#include "Command.h"
#include "Program.h"
#include "base/FileName.h"
#include "formats/PerfData.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <linux/perf_event.h>
#include <set>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::record;

namespace {

struct Summary {
  perfdata::Stamp Stamp;
  uint64_t Samples = 0, Dropped = 0;
};

} // namespace

template <class T> static bool readAt(std::ifstream &In, uint64_t At, T &Out) {
  return bool(In.seekg(At).read(reinterpret_cast<char *>(&Out), sizeof Out));
}

/// Nothing unless the sampler wrote the file.
static std::optional<Summary> summarize(const std::string &Path, bool Count) {
  if (!sys::fs::is_regular_file(Path))
    return std::nullopt;
  std::ifstream In(Path, std::ios::binary);
  perfdata::FileHeader File;
  Summary S;
  if (!readAt(In, 0, File) ||
      !readAt(In, File.Data.Offset - sizeof S.Stamp, S.Stamp) ||
      memcmp(S.Stamp.Magic, perfdata::StampMagic, sizeof S.Stamp.Magic) != 0)
    return std::nullopt;
  struct {
    perf_event_header Header;
    uint64_t Lost;
  } Record;
  for (uint64_t At = 0; Count && At < File.Data.Size;
       At += Record.Header.size) {
    if (!In.read(reinterpret_cast<char *>(&Record), sizeof Record.Header) ||
        Record.Header.size < sizeof Record.Header)
      break;
    size_t Rest = Record.Header.size - sizeof Record.Header;
    if (Record.Header.type == PERF_RECORD_LOST_SAMPLES && Rest >= 8 &&
        In.read(reinterpret_cast<char *>(&Record.Lost), 8)) {
      S.Dropped += Record.Lost;
      Rest -= 8;
    }
    S.Samples += Record.Header.type == PERF_RECORD_SAMPLE;
    In.ignore(Rest);
  }
  return S;
}

/// Follows the sampler's rule for a name.
static std::string expand(StringRef Pattern, uint64_t Pid, bool IsChild) {
  std::string Name;
  raw_string_ostream Stream(Name);
  if (!base::expandFileName(Stream, Pattern.str().c_str(), int(Pid)) && IsChild)
    Stream << '.' << Pid;
  return Name;
}

static void printSummary(const std::string &Path, const Summary &S) {
  errs() << "fpchain: wrote " << S.Samples << " samples to " << Path;
  if (S.Dropped)
    errs() << "; " << S.Dropped << " more were dropped";
  errs() << '\n';
}

/// Names the files of the processes that began no earlier than the first.
static void printChildren(StringRef Pattern, const Summary &First) {
  std::string Folder =
      sys::path::parent_path(expand(Pattern, First.Stamp.Pid, false)).str();
  std::set<std::string> Files;
  std::error_code Failed;
  for (sys::fs::directory_iterator It(Folder.empty() ? "." : Folder, Failed),
       End;
       !Failed && It != End; It.increment(Failed)) {
    StringRef Name = sys::path::filename(It->path());
    if (none_of(Name, isDigit))
      continue;
    std::optional<Summary> S = summarize(It->path(), /*Count=*/false);
    if (!S || S->Stamp.BootHash != First.Stamp.BootHash ||
        S->Stamp.StartTicks < First.Stamp.StartTicks ||
        S->Stamp.Pid == First.Stamp.Pid)
      continue;
    std::string Expected = expand(Pattern, S->Stamp.Pid, true);
    if (sys::path::filename(Expected) == Name)
      Files.insert(Expected);
  }
  constexpr size_t MaxListed = 8;
  if (Files.size() > MaxListed) {
    errs() << "fpchain: " << Files.size()
           << " child processes wrote files of their own, such as "
           << *Files.begin() << '\n';
    return;
  }
  for (const std::string &Path : Files)
    if (std::optional<Summary> S = summarize(Path, /*Count=*/true))
      printSummary(Path, *S);
}

static void printOutcome(StringRef Pattern, pid_t Pid, StringRef Program) {
  // The first name may have been in use by another run.
  for (bool AddPid : {false, true}) {
    std::string Path = expand(Pattern, Pid, AddPid);
    std::optional<Summary> S = summarize(Path, /*Count=*/true);
    if (S && S->Stamp.Pid == uint64_t(Pid)) {
      printSummary(Path, *S);
      return printChildren(Pattern, *S);
    }
  }
  errs() << "fpchain: warning: " << Program << " left no profile in "
         << expand(Pattern, Pid, false) << '\n';
}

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
