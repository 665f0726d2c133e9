// A process that makes a pid namespace is still sampled, and each process 1 in
// one has a file of its own, with the threads that the sampler has to find.
//
// REQUIRES: pid-namespaces
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// DEFINE: %{check} = %{expect} $first 'ms("job") > 30' 'ms("unannounced") > 30' && \
// DEFINE:   %{expect} $second 'ms("job") > 30' && rm $first $second && \
// DEFINE:   test $(fpchain report *.data* --format=folded | awk '/supervise/ { n += $NF } END { print n }') -gt 15
// RUN: first=fpchain-1.data second=fpchain-1.data.1
// RUN: ./program fork && %{check}
// RUN: rm *.data* && ./program exec && %{check}
// RUN: first=out.data.1 second=out.data.1.1
// RUN: rm *.data* && fpchain record -o out.data ./program exec 2> log && %{check}
// RUN: grep 'samples to out.data.1.1' log
//
// Only a process with one thread may enter a time namespace.
// RUN: ./program time
#include "work.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

BUSY(job)
BUSY(supervise)
BUSY(unannounced)

static int in_thread(void *unused) {
  usleep(400000);
  unannounced(60);
  return unused != 0;
}

static int run_job(void) {
  REQUIRE(getpid() == 1);
  job(60);
  thrd_t thread;
  REQUIRE(thrd_create(&thread, in_thread, 0) == thrd_success);
  return thrd_join(thread, 0) != thrd_success;
}

static void await(void) {
  int status;
  REQUIRE(wait(&status) > 0 && status == 0);
}

static int sandbox(char **argv) {
  REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
  if (fork() == 0)
    return strcmp(argv[1], "exec") == 0
               ? execl(argv[0], argv[0], "job", (char *)0)
               : run_job();
  await();
  supervise(60);
  return 0;
}

static int enter_time_namespace(void) {
  REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWTIME) == 0);
  return setns(open("/proc/self/ns/time_for_children", O_RDONLY),
               CLONE_NEWTIME);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  if (strcmp(argv[1], "job") == 0)
    return run_job();
  if (strcmp(argv[1], "time") == 0)
    return enter_time_namespace();
  for (int i = 0; i < 2; i++) {
    if (fork() == 0)
      return sandbox(argv);
    await();
  }
}
