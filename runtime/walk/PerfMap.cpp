// Names generated code in /tmp/perf-PID.map. Another compiler in the process
// may write there too, so lines are only ever appended.
#include "walk/PerfMap.h"
#include "base/Proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

namespace fpchain::walk {

static double secondsOf(timespec Time) {
  return static_cast<double>(Time.tv_sec) + 1e-9 * Time.tv_nsec;
}

/// When the process started, by the clock of file times; 0 if that is unknown.
static double startTime() {
  uint64_t Ticks = base::readTaskState("/proc/self/stat").StartTicks;
  timespec Now, Uptime;
  if (!Ticks || clock_gettime(CLOCK_REALTIME, &Now) ||
      clock_gettime(CLOCK_BOOTTIME, &Uptime))
    return 0;
  return secondsOf(Now) - secondsOf(Uptime) +
         static_cast<double>(Ticks) / sysconf(_SC_CLK_TCK);
}

/// Empties a map that an earlier process with this pid has left, as happens on
/// each run in a container.
static void dropStaleLines(int File) {
  constexpr double ClockSlackSeconds = 0.1;
  static pid_t CheckedBy;
  if (__atomic_load_n(&CheckedBy, __ATOMIC_ACQUIRE) == getpid())
    return;
  flock(File, LOCK_EX);
  struct stat Status;
  if (!fstat(File, &Status) &&
      secondsOf(Status.st_mtim) < startTime() - ClockSlackSeconds)
    (void)ftruncate(File, 0);
  __atomic_store_n(&CheckedBy, getpid(), __ATOMIC_RELEASE);
  flock(File, LOCK_UN);
}

/// Opens the map each time: a child of fork needs its own, and a program may
/// close descriptors that it does not know.
int appendToPerfMap(formats::Span Code, const char *Name) {
  char Text[48];
  snprintf(Text, sizeof Text, "/tmp/perf-%d.map", getpid());
  int File = open(
      Text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
      0600);
  if (File < 0)
    return errno;
  // Anyone can plant a file of this name, and addresses are worth hiding.
  struct stat Status;
  int Error = EPERM;
  if (!fstat(File, &Status) && S_ISREG(Status.st_mode) &&
      Status.st_uid == geteuid()) {
    dropStaleLines(File);
    size_t Length = snprintf(Text, sizeof Text, "%" PRIxPTR " %" PRIxPTR " ",
                             Code.Begin, Code.size());
    // One write, so that lines of different threads do not mix.
    iovec Line[] = {{Text, Length},
                    {const_cast<char *>(Name), strlen(Name)},
                    {const_cast<char *>("\n"), 1}};
    ssize_t Written = writev(File, Line, 3);
    bool Whole = static_cast<size_t>(Written) == Length + Line[1].iov_len + 1;
    Error = Whole ? 0 : Written < 0 ? errno : ENOSPC;
  }
  close(File);
  return Error;
}

} // namespace fpchain::walk
