// Each process of a run has a file, which an exec continues. None replaces
// another's, and a change of folder moves none.
//
// RUN: %{fresh} && mkdir elsewhere
// RUN: %{profiled} %s -o program
// RUN: env FPCHAIN_OUTPUT=out.data %t/program > pids && . ./pids
// RUN: %{expect} out.data 'near(ms("in_parent"), 60)' 'near(ms("after_exec"), 60)' 'count("in_child") == 0'
// RUN: %{expect} out.data.$forked 'near(ms("in_child"), 60)' 'count("in_parent") == 0'
// RUN: %{expect} out.data.$spawned 'near(ms("after_exec"), 60)'
// RUN: %{expect} out.data.$vforked 'near(ms("after_exec"), 60)'
// RUN: test $(ls out.data* | wc -l) -lt 10 && rmdir elsewhere
//
// RUN: mkdir elsewhere && env FPCHAIN_OUTPUT=%%p.prof %t/program > pids && . ./pids
// RUN: %{expect} $forked.prof 'near(ms("in_child"), 60)'
// RUN: test -s $spawned.prof && rmdir elsewhere
//
// The sampler's thread neither keeps a program out of a user namespace, nor
// stays privileged after the program.
// RUN: env FPCHAIN_OUTPUT=out.data ./program unshare
// RUN: %{expect} out.data 'near(ms("in_parent"), 60)' 'near(ms("in_child"), 60)'
// RUN: env FPCHAIN_OUTPUT=out.data ./program setuid
// RUN: %{expect} out.data 'near(ms("in_child"), 60)'
#include "work.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(in_parent)
BUSY(in_child)
BUSY(after_exec)

static void finish(const char *name, pid_t child) {
  int status;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  if (name)
    dprintf(1, "%s=%d\n", name, child);
}

static int has_root_thread(void) {
  glob_t tasks;
  REQUIRE(glob("/proc/self/task/*", 0, 0, &tasks) == 0);
  int found = 0;
  struct stat status;
  for (size_t i = 0; i < tasks.gl_pathc; i++)
    found |= stat(tasks.gl_pathv[i], &status) == 0 && status.st_uid == 0;
  globfree(&tasks);
  return found;
}

static void run_children(char *self) {
  char *again[] = {self, "again", 0};
  REQUIRE(chdir("elsewhere") == 0);
  in_parent(60);
  pid_t child = fork();
  if (child == 0) {
    in_child(60);
    _exit(0);
  }
  finish("forked", child);
  REQUIRE(posix_spawn(&child, self, 0, 0, again, environ) == 0);
  finish("spawned", child);
  // NOLINTNEXTLINE(bugprone-unsafe-functions)
  if ((child = vfork()) == 0)
    _exit(execv(self, again));
  finish("vforked", child);
  // These leave no files, and no signal may reach the program that they run.
  for (int i = 0; i < 30; i++) {
    if ((child = fork()) == 0)
      _exit(execl("/bin/true", "true", (char *)0));
    finish(0, child);
  }
  REQUIRE(wait(0) == -1 && errno == ECHILD);
  usleep(300000);
  execv(self, again);
  abort();
}

int main(int argc, char **argv) {
  if (argc == 1)
    run_children(argv[0]);
  if (strcmp(argv[1], "again") == 0)
    after_exec(60);
  if (strcmp(argv[1], "unshare") == 0) {
    in_parent(60);
    // Other errors mean that this system forbids it.
    REQUIRE(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
    in_child(60);
  }
  if (strcmp(argv[1], "setuid") == 0) {
    alarm(60);
    if (setuid(65534) == 0)
      while (has_root_thread())
        usleep(10000);
    in_child(60);
  }
}
