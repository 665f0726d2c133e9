// Keeps the writer from holding on to what the program gives up: files, its
// folder and its privileges.
#include "Writer.h"

#include <linux/prctl.h>
#include <sched.h>

namespace fpchain::profile {
namespace {

#ifdef SYS_setresuid32
constexpr long SetUids = SYS_setresuid32, SetGids = SYS_setresgid32,
               SetGroups = SYS_setgroups32, GetUids = SYS_getresuid32;
#else
constexpr long SetUids = SYS_setresuid, SetGids = SYS_setresgid,
               SetGroups = SYS_setgroups, GetUids = SYS_getresuid;
#endif

/// Real, effective and saved.
struct Ids {
  uint32_t Of[3];

  bool includeRoot() const { return !Of[0] || !Of[1] || !Of[2]; }
  void parse(const char *At) {
    for (uint32_t &Id : Of)
      Id = consumeNumber(At);
  }
};

} // namespace

bool detachFromProgram(bool SharesTables) {
  if (SharesTables && sys(SYS_unshare, CLONE_FILES | CLONE_FS))
    return false;
  if (sys(SYS_close_range, 0, ~0U, 0)) {
    int Highest = 0;
    {
      Numbers Open("/proc/thread-self/fd");
      for (int Fd; (Fd = Open.next()) >= 0;)
        Highest = Fd > Highest ? Fd : Highest;
    }
    for (int Fd = 0; Fd <= Highest; ++Fd)
      sys(SYS_close, Fd);
  }
  sys(SYS_chdir, "/");
  sys(SYS_prctl, PR_SET_NAME, "fpchain");
  return true;
}

// setuid changes only the threads that libc knows.
void followCredentials() {
  Ids Users, Groups;
  sys(GetUids, &Users.Of[0], &Users.Of[1], &Users.Of[2]);
  if (!Users.includeRoot())
    return;
  Groups = Users;
  Lines Status("/proc/self/status");
  while (const char *Line = Status.next()) {
    if (consume(Line, "Uid:"))
      Users.parse(Line);
    if (consume(Line, "Gid:")) {
      Groups.parse(Line);
      break;
    }
  }
  if (Users.includeRoot())
    return;
  sys(SetGroups, 0, 0);
  sys(SetGids, Groups.Of[0], Groups.Of[1], Groups.Of[2]);
  sys(SetUids, Users.Of[0], Users.Of[1], Users.Of[2]);
}

} // namespace fpchain::profile
