#include "Settings.h"

#include "base/FileName.h"

#include <gnu/libc-version.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#pragma weak gnu_get_libc_version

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
  Text<256> Warning;
  Warning.clear() << "fpchain: warning: FPCHAIN_HZ=" << Value
                  << " is not a whole number from 1 to " << MaxHz << "; using "
                  << Used << '\n';
  printWarning(Warning.str(), Warning.size());
  return Used;
}

bool wantsEvents() {
  const char *Value;
  if (findVariable("FPCHAIN_CLOCK=", Value)) {
    if (sameBytes(Value, "timer", sizeof "timer"))
      return false;
    Text<256> Warning;
    Warning.clear() << "fpchain: warning: FPCHAIN_CLOCK=" << Value
                    << " is not 'timer'; ignored\n";
    printWarning(Warning.str(), Warning.size());
  }
  uint64_t Limits[2];
  return sys(SYS_prlimit64, 0, RLIMIT_SIGPENDING, 0, Limits) ||
         allowsEvents(Limits[0]);
}

/// Both libcs ignore a cancellation signal that they did not send. musl keeps
/// one signal more than glibc, and its timers take every 32 for an expiry.
int chooseSignal() { return SIGRTMIN == 35 && !gnu_get_libc_version ? 33 : 32; }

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
  Shared.Signal = chooseSignal();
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
  Shared.RunPid = processId();
  Inherited = Forked = false;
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
      Shared.RunPid = Pid;
      Inherited = true;
      return;
    }
  }
  begin(Value);
  static Text<2 * PATH_MAX + 64> Rewritten;
  Rewritten.clear() << "FPCHAIN_OUTPUT=";
  for (const char *At = Folder.str(); *At; ++At)
    Rewritten << *At << (*At == '%' ? "%" : "");
  Rewritten << Value << "%r" << Shared.RunPid;
  *Entry = const_cast<char *>(Rewritten.str());
}

void FileNames::choose(Destination &Where) const {
  int Pid = processId();
  Where.Name.clear() << Folder.str();
  bool HasPid = expandFileName(Where.Name, Pattern.str(), Pid);
  // In another pid namespace, a descendant may have the first process's id.
  Where.OnFirstSample = Pid != Shared.RunPid || Forked;
  Where.Spare = Inherited || Forked ? Spared::OfThisRun
                : isProcForeign()   ? Spared::OfThisBoot
                                    : Spared::None;
  if (Where.OnFirstSample && !HasPid && !isDevice(Where.Name.str()))
    Where.Name << '.' << Pid;
}

} // namespace fpchain::profile
