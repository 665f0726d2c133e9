#include "Settings.h"

#include "base/FileName.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace fpchain::profile {
namespace {

constexpr int DefaultHz = 997, MaxHz = 10000;

/// Returns the place in the environment of a variable that is not empty, and
/// sets Value. A shell may have replaced getenv with its own.
char **findVariable(const char *NameAndEquals, const char *&Value) {
  for (char **Entry = environ; Entry && *Entry; ++Entry)
    if (Value = *Entry; consume(Value, NameAndEquals) && *Value)
      return Entry;
  return nullptr;
}

int readRate() {
  const char *Value;
  if (!findVariable("FPCHAIN_HZ=", Value))
    return DefaultHz;
  const char *End = Value;
  uint64_t Hz = consumeNumber(End);
  skipBlanks(End);
  if (!*End && Hz >= 1 && Hz <= MaxHz && End - Value < 16)
    return int(Hz);
  int Used = !*End && Hz ? MaxHz : DefaultHz;
  dprintf(2,
          "fpchain: warning: FPCHAIN_HZ=%s is not a whole number from 1 to %d; "
          "using %d\n",
          Value, MaxHz, Used);
  return Used;
}

bool wantsEvents() {
  const char *Value;
  if (findVariable("FPCHAIN_CLOCK=", Value)) {
    if (sameBytes(Value, "timer", sizeof "timer"))
      return false;
    dprintf(2, "fpchain: warning: FPCHAIN_CLOCK=%s is not 'timer'; ignored\n",
            Value);
  }
  // An event that cannot queue its signal sends a fatal SIGIO.
  rlimit Queued;
  return getrlimit(RLIMIT_SIGPENDING, &Queued) ||
         Queued.rlim_cur >= rlim_t(Shared.Hz) + 256;
}

int kernelVersion() {
  utsname System;
  if (sys(SYS_uname, &System))
    return 0;
  const char *At = System.release;
  int Major = int(consumeNumber(At));
  return consume(At, ".") ? 100 * Major + int(consumeNumber(At)) : 0;
}

bool isDevice(const char *Name) {
  struct statx Status;
  return !sys(SYS_statx, AT_FDCWD, Name, 0, STATX_TYPE, &Status) &&
         S_ISCHR(Status.stx_mode);
}

} // namespace

void readClockSettings() {
  Shared.Hz = readRate();
  Shared.Period = divide(Second, Shared.Hz);
  KernelTime Tick;
  Shared.Tick = sys(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &Tick)
                    ? 4 * Millisecond
                    : Tick.nanoseconds();
  Shared.UseEvents = wantsEvents();
  Shared.Emulated =
      !readTaskState("/proc/self/stat").VirtualBytes &&
      readTaskState(TaskFile(processId(), "stat").str()).VirtualBytes;
  // An emulator's kernel is taken to be x86's or AArch64's.
  Shared.QuietTimers =
      kernelVersion() >= (Shared.Emulated ? 516 : fpchain_quiet_timers_since);
}

void FileNames::begin(const char *Name) {
  Pattern.clear() << Name;
  FirstPid = processId();
  Folder.clear();
  char Here[PATH_MAX];
  if (*Name != '/' && sys(SYS_getcwd, Here, sizeof Here) > 0)
    Folder << Here << (Here[1] ? "/" : "");
  else if (*Name != '/')
    Folder << "/proc/self/cwd/";
}

// A program that this one starts must not replace this one's file, and may have
// another current folder. So the variable is rewritten as NAME%rPID, with an
// absolute name and the run's first process. No variable is ever added.
void FileNames::readEnvironment() {
  const char *Value;
  char **Entry = findVariable("FPCHAIN_OUTPUT=", Value);
  if (!Entry)
    return begin("fpchain-%p.data");

  Path Name;
  Name.clear();
  for (const char *At = Value; *At; Name << *At++) {
    const char *Rest = At;
    if (!consume(Rest, "%r") || !*Rest)
      continue;
    if (int Pid = int(consumeNumber(Rest)); !*Rest) {
      begin(Name.str());
      FirstPid = Pid;
      return;
    }
  }
  begin(Value);
  static Text<2 * PATH_MAX + 64> Rewritten;
  Rewritten.clear() << "FPCHAIN_OUTPUT=";
  for (const char *At = Folder.str(); *At; ++At)
    Rewritten << *At << (*At == '%' ? "%" : "");
  Rewritten << Value << "%r" << FirstPid;
  *Entry = const_cast<char *>(Rewritten.str());
}

void FileNames::choose(Destination &Where) const {
  int Pid = processId();
  Where.Name.clear() << Folder.str();
  bool HasPid = expandFileName(Where.Name, Pattern.str(), Pid);
  Where.OnFirstSample = Pid != FirstPid;
  if (Pid != FirstPid && !HasPid && !isDevice(Where.Name.str()))
    Where.Name << '.' << Pid;
}

} // namespace fpchain::profile
