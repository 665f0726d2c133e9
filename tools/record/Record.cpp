// `fpchain record`: reads the options, and runs the sampler or a session.
#include "process/Proc.h"
#include "record/Console.h"
#include "record/Session.h"
#include "record/events/EventSet.h"
#include "record/probe/Keeper.h"
#include "record/signal/Launch.h"
#include "support/Options.h"

#include <sstream>
#include <sys/resource.h>
#include <sys/stat.h>

namespace fpchain::record {

static const char Usage[] =
    R"(usage: fpchain record [OPTIONS] -- COMMAND...
       fpchain record [OPTIONS] --pid PID

Profiles a command, and exits as it does; or a process that is running, until
it exits or you press Ctrl-C.

  -p, --pid PID       the process, with its threads and its future children
  -o FILE             where the profile goes; %p is the process id. The default
                      is $FPCHAIN_OUTPUT, or else fpchain-%p.data.
  -F HZ               samples for each second of CPU time ($FPCHAIN_HZ, or 997)
  --duration SECONDS  end the recording then; a command runs on
  --off-cpu           record the time that threads wait, too
  --at FUNCTION       record a stack at each call of it, in place of time. It is
                      NAME or LIBRARY:NAME, mangled or not, and may be repeated.
  --probe KIND        uprobe, breakpoint, ptrace, or auto for the first of them
                      that is permitted (default)
  --stats             with --engine=bpf, print what its walker and tables cost
  --engine ENGINE     copy    perf events copy the top of the stack
                      stop    stops the thread, so any depth is whole
                      bpf     walks in the kernel, at any depth; needs root
                      signal  preloads the sampler of -p into a command; each
                              child process writes FILE.PID
                      auto    signal for a command with no option but -o, where
                              it can; otherwise the best that works (default)
)";

constexpr unsigned DefaultHz = 997, MaxHz = 100000;

static std::string parseDuration(const std::string &Text, Nanoseconds &Out) {
  char *End;
  double Seconds = strtod(Text.c_str(), &End);
  if (*End || !(Seconds >= 1e-3 && Seconds <= 1e9))
    return "--duration takes seconds above 0, such as 10 or 0.5, not '" + Text +
           "'";
  Out = Seconds * Second;
  return {};
}

/// As execvp does. Returns nothing if there is no such file.
static std::string findProgram(const std::string &Name) {
  if (Name.find('/') != std::string::npos)
    return access(Name.c_str(), F_OK) ? "" : Name;
  const char *Variable = getenv("PATH");
  std::istringstream Folders(Variable ? Variable : "/bin:/usr/bin");
  for (std::string Folder; std::getline(Folders, Folder, ':');) {
    std::string Path = (Folder.empty() ? "." : Folder) + "/" + Name;
    struct stat Status;
    if (!stat(Path.c_str(), &Status) && S_ISREG(Status.st_mode) &&
        !access(Path.c_str(), X_OK))
      return Path;
  }
  return {};
}

static int fail(const std::string &Message, int Status = ExitBadInput) {
  say("error: " + Message);
  return Status;
}

/// Each thread of the program takes a descriptor or two for each processor.
static void raiseFileLimit() {
  rlimit Files;
  getrlimit(RLIMIT_NOFILE, &Files);
  Files.rlim_cur = Files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &Files);
}

static unsigned rateFromEnvironment() {
  const char *Text = getenv("FPCHAIN_HZ");
  if (!Text || !*Text)
    return DefaultHz;
  char *End;
  if (unsigned long Hz = strtoul(Text, &End, 10); !*End && Hz && Hz <= MaxHz)
    return Hz;
  warn("FPCHAIN_HZ is not a number from 1 to 100000; using 997");
  return DefaultHz;
}

static int recordFromOutside(Settings Asked) {
  Asked.Hz = Asked.Hz ? Asked.Hz : rateFromEnvironment();
  Signals Incoming;
  std::optional<Child> Command;
  if (!Asked.At.empty())
    if (std::optional<int> Status = forkKeeper(Incoming, !Asked.Pid))
      return *Status;
  if (Asked.Pid) {
    // Were we suspended, a traced thread would wait for us at its next sample.
    for (int Signal : {SIGTSTP, SIGTTOU})
      signal(Signal, SIG_IGN);
  } else {
    Command.emplace(Asked.Program, Asked.Command, Incoming);
  }
  if (!Asked.At.empty())
    shelterKeeper();
  raiseFileLimit();
  int Status = 0;
  try {
    // Whatever this thread traces is let go when it exits.
    auto Run = [&] {
      Session S(Asked, Incoming, Command ? &*Command : nullptr);
      S.run();
      return S.Profile.touchedFiles();
    };
    for (const std::string &Path : std::async(std::launch::async, Run).get())
      if (Asked.KeepFile)
        Asked.KeepFile(Path);
  } catch (const Failure &Why) {
    Status = fail(Why.what());
  }
  if (!Command)
    return Status;
  bool HasRun = Command->isReleased();
  Command->wait();
  int Own = HasRun ? Command->exitAlike() : 0;
  return Own ? Own : Status;
}

static int recordWithSampler(const Settings &Asked) {
  if (Asked.Hz)
    setenv("FPCHAIN_HZ", std::to_string(Asked.Hz).c_str(), 1);
  std::vector<const char *> Command;
  Command.reserve(Asked.Command.size());
  for (const std::string &Word : Asked.Command)
    Command.push_back(Word.c_str());
  return runWithSampler(Asked.Program, Command, Asked.Output);
}

/// The kernel takes every event away from such a program.
static bool changesUser(const std::string &Path) {
  struct stat Status;
  return !stat(Path.c_str(), &Status) &&
         (((Status.st_mode & S_ISUID) && Status.st_uid != getuid()) ||
          ((Status.st_mode & S_ISGID) && Status.st_gid != getgid()));
}

static int record(const Settings &Asked) {
  const char *Unserved = Asked.Pid        ? "--pid"
                         : Asked.OffCpu   ? "--off-cpu"
                         : Asked.Duration ? "--duration"
                                          : nullptr;
  if (Asked.Engine == EngineKind::Signal)
    return Unserved ? fail(std::string("the signal engine cannot serve ") +
                           Unserved + "; use --engine=auto")
                    : recordWithSampler(Asked);

  std::string NoEvents = Asked.At.empty() ? whyNoEvents() : "";
  if (!Asked.Pid && Asked.Engine == EngineKind::Auto && Asked.At.empty()) {
    std::string NoSampler = whyNoSampler(Asked.Program);
    bool IsPlain = !Unserved && !Asked.Hz;
    if (NoSampler.empty() && IsPlain)
      return recordWithSampler(Asked);
    if (NoSampler.empty() && !NoEvents.empty()) {
      say("using the signal engine with timers" +
          (Unserved ? std::string(", and without ") + Unserved : "") +
          ", since " + NoEvents);
      return recordWithSampler(Asked);
    }
    if (!NoEvents.empty())
      return fail("cannot profile " + Asked.Command[0] + ": " + NoSampler +
                  ". Also, " + NoEvents);
  }
  if (!NoEvents.empty())
    return fail(NoEvents);
  if (!Asked.Pid && changesUser(Asked.Program))
    return fail("cannot profile " + Asked.Command[0] +
                ": it is set-user-id or set-group-id; start it, and use --pid "
                "as root");
  return recordFromOutside(Asked);
}

int runRecord(const std::vector<const char *> &Args, Settings Asked) {
  // With %r, the variable belongs to a profiled program that started this one.
  const char *Pattern = getenv("FPCHAIN_OUTPUT");
  bool IsOurs = Pattern && *Pattern && !strstr(Pattern, "%r");
  Asked.Output = IsOurs ? Pattern : "fpchain-%p.data";
  std::string Pid;
  Options O("record", Usage);
  O.stopAtOperand()
      .text("-o --output", Asked.Output)
      .text("-p --pid", Pid)
      .number("-F", Asked.Hz, 1, MaxHz)
      .flag("--off-cpu", Asked.OffCpu)
      .list("--at", Asked.At)
      .choice<ProbeKind>("--probe", "probe", Asked.Probe,
                         {{"auto", ProbeKind::Auto},
                          {"uprobe", ProbeKind::Uprobe},
                          {"breakpoint", ProbeKind::Breakpoint},
                          {"ptrace", ProbeKind::Ptrace}})
      .flag("--stats", Asked.Statistics)
      .value("--duration",
             [&](const std::string &Text) {
               return parseDuration(Text, Asked.Duration);
             })
      .choice<EngineKind>("--engine", "engine", Asked.Engine,
                          {{"auto", EngineKind::Auto},
                           {"copy", EngineKind::Copy},
                           {"stop", EngineKind::Stop},
                           {"bpf", EngineKind::Bpf},
                           {"signal", EngineKind::Signal}});
  if (std::optional<int> Status = O.parse(Args))
    return *Status;
  if (Asked.Statistics && Asked.Engine != EngineKind::Bpf)
    return fail("--stats needs --engine=bpf");
  if (Asked.At.empty() && Asked.Probe != ProbeKind::Auto)
    return fail("--probe needs --at FUNCTION");
  if (!Asked.At.empty() &&
      (Asked.Hz || Asked.OffCpu || Asked.Engine != EngineKind::Auto))
    return fail("--at records calls and not time, so it takes no -F, --off-cpu "
                "or --engine");
  if (Asked.Output == "--")
    return fail("-o needs a file name");
  Asked.Command = O.operands();
  if (!Pid.empty() && !Asked.Command.empty())
    return fail("give one process with --pid or a command, but not also '" +
                Asked.Command[0] + "'");

  if (Pid.empty()) {
    if (Asked.Command.empty() || Asked.Command[0].empty())
      return fail("no command to run, and no --pid; see fpchain record --help");
    const std::string &Name = Asked.Command[0];
    Asked.Program = findProgram(Name);
    if (Asked.Program.empty())
      return fail(Name + ": command not found", ExitNotFound);
    if (access(Asked.Program.c_str(), X_OK))
      return fail(Name + " is not executable", ExitCannotRun);
  }
  try {
    Asked.Pid = Pid.empty() ? 0 : findProcess(Pid);
    return record(Asked);
  } catch (const Failure &Why) {
    return fail(Why.what());
  }
}

} // namespace fpchain::record
