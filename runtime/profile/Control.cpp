// The life of the sampler: start, stop, fork and exit.
#include "Objects.h"
#include "Owner.h"
#include "Python.h"
#include "Settings.h"
#include "Threads.h"
#include "Wrappers.h"
#include "fpchain/profile.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>

namespace fpchain::profile {

SharedState Shared;

namespace {

Locked::Lock ControlLock;
std::atomic<bool> EverStarted;
/// Whether the program has asked for sampling; its children then get it too.
bool Wanted;
FileNames Names;
Destination Where;

bool isThisProcess() { return Shared.Pid && Shared.Pid == processId(); }

/// Starts the writer if need be, on the file that Names gives this process.
int openAndSample(OpenMode Mode, bool Warn) {
  Names.choose(Where);
  Where.Mode = Mode;
  Where.Warn = Warn;
  int Error = 0;
  if (!hasWriter())
    Error = Shared.Queue.allocate() ? startWriter() : ENOMEM;
  if (Error && Warn)
    postWarning("start", "the sampler's thread", Error);
  if (!Error) {
    enterThread();
    Error = runCommand(Command::Open, &Where);
  }
  printPostedWarning();
  return Error;
}

/// Leaves nothing of the parent's but the settings.
void resetInChild() {
  ControlLock = 0;
  for (size_t I = sizeof Shared.Ancestors / sizeof(int); --I;)
    Shared.Ancestors[I] = Shared.Ancestors[I - 1];
  Shared.Ancestors[0] = Shared.Pid;
  Names.noteFork();
  Shared.Pid = processId();
  Shared.Sampling = false;
  Shared.Dropped = 0;
  Shared.Queue.clear();
  forgetPostedWarning();
  forgetThreads();
  forgetWriter();
}

void quitWriter() {
  if (hasWriter() && runCommand(Command::Quit))
    Wanted = false;
  printPostedWarning();
}

void restartWriter() {
  if (Wanted && !hasWriter())
    openAndSample(OpenMode::Continue, /*Warn=*/true);
}

int countTasks() {
  int Count = 0;
  for (Numbers Tasks("/proc/self/task"); Tasks.next() >= 0;)
    ++Count;
  return Count;
}

// qemu-user aborts if the child of a process with several threads makes one. So
// there the writer steps aside for a fork, and if the program has threads of
// its own, the child gets no writer.
void beforeEmulatedFork() {
  if (!isThisProcess())
    return;
  Locked Guard(ControlLock);
  // A thread that was just joined lingers in /proc.
  for (int Tries = 0; Tries != 5 && hasWriter(); ++Tries)
    if (countTasks() == fewestThreads())
      quitWriter();
    else
      sleepFor(Millisecond);
}

void afterEmulatedForkInParent() {
  if (!isThisProcess())
    return;
  Locked Guard(ControlLock);
  restartWriter();
}

void afterForkInChild() {
  SignalsBlocked Blocked;
  // A writer that is not sampling has failed, and has warned already.
  if (hasWriter() && (Shared.Emulated || !Shared.Sampling))
    Wanted = false;
  resetInChild();
  if (Wanted)
    openAndSample(OpenMode::Replace, /*Warn=*/false);
}

/// The handler and the writer must outlive a dlclose.
void keepLoaded() {
  const char *Name = findOwner().ObjectName;
  if (!Name || !*Name)
    return;
  // Naming dlopen would make every static link warn.
  if (void *Open = dlsym(RTLD_DEFAULT, "dlopen"))
    reinterpret_cast<decltype(&dlopen)>(Open)(Name, RTLD_LAZY | RTLD_NOLOAD |
                                                        RTLD_NODELETE);
}

void setUp() {
  Shared.Pid = processId();
  readClockSettings();
  Names.readEnvironment();
  rememberStandardError();
  notePermanentObjects();
  findPython();
  if (Shared.Emulated)
    pthread_atfork(beforeEmulatedFork, afterEmulatedForkInParent, nullptr);
  pthread_atfork(nullptr, nullptr, afterForkInChild);
}

int start(const char *Name, bool Automatic) {
  if (Name && !*Name)
    return ENOENT;
  // The environment of a set-user-id program must not choose a file to replace.
  if (getauxval(AT_SECURE)) {
    if (Automatic && !EverStarted.exchange(true)) {
      rememberStandardError();
      postWarning("sample", "a privileged program", EPERM);
      printPostedWarning();
    }
    return EPERM;
  }
  // This takes the loader's lock, which a constructor that calls here holds.
  if (!EverStarted)
    keepLoaded();
  if (Shared.Pid && !isThisProcess())
    resetInChild();

  Locked Guard(ControlLock);
  if (!EverStarted.exchange(true))
    setUp();
  else if (Automatic)
    return 0;
  if (Name)
    Names.begin(Name);
  int Error = !Name && hasWriter()
                  ? runCommand(Command::Resume)
                  : openAndSample(Name ? OpenMode::Replace : OpenMode::Continue,
                                  Automatic);
  Wanted = !Error;
  return Error;
}

int stop() {
  if (!isThisProcess())
    return 0;
  Locked Guard(ControlLock);
  Wanted = false;
  int Error = hasWriter() ? runCommand(Command::Pause) : 0;
  printPostedWarning();
  return Error;
}

long callAlone(long Number, long First, long Second) {
  if (!isThisProcess())
    return sys(Number, First, Second);
  Locked Guard(ControlLock);
  // With these, the kernel refuses the process any new thread, but it does not
  // mind those that it has.
  long &Flags = Number == SYS_setns ? Second : First;
  long Deferred = Number == SYS_unshare ? Flags & (CLONE_NEWPID | CLONE_NEWTIME)
                  : Number == SYS_setns ? Flags & CLONE_NEWPID
                                        : 0;
  if (Deferred && Deferred == Flags)
    return sys(Number, First, Second);
  Flags -= Deferred;
  quitWriter();
  long Result = sys(Number, First, Second);
  restartWriter();
  Flags = Deferred;
  return Result || !Deferred ? Result : sys(Number, First, Second);
}

void limitSignals(uint64_t Limit) {
  if (!isThisProcess() || allowsEvents(Limit) ||
      !Shared.UseEvents.exchange(false))
    return;
  Locked Guard(ControlLock);
  quitWriter();
  restartWriter();
}

// The lowest priority, so that the program's destructors are sampled.
[[gnu::destructor(101)]] void stopAtExit() { stop(); }

} // namespace

/// The note in arch/Sampler.inc points here.
extern "C" const Sampler fpchain_sampler = {
    [](const char *Name) { return start(Name, /*Automatic=*/false); },
    stop,
    [] {
      if (!EverStarted)
        start(nullptr, /*Automatic=*/true);
    },
    [] {
      if (isThisProcess())
        enterThread();
    },
    swapSignalStack,
    callAlone,
    shieldSmallStacks,
    wrapAction,
    unwrapAction,
    limitSignals,
    SamplerMark};

} // namespace fpchain::profile

int fpchain_profile_start(const char *Path) {
  int Saved = errno;
  int Error = fpchain::profile::findOwner().Entry->Start(Path);
  errno = Saved;
  return Error;
}

int fpchain_profile_stop() {
  return fpchain::profile::findOwner().Entry->Stop();
}
