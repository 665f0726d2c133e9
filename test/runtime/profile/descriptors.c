// The sampler has no file descriptor that the program can see, close or reuse,
// and keeps none of the program's open.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// RUN: fpchain-cc -O2 -D_GNU_SOURCE -I%S/Inputs %s -o plain
// RUN: ./plain > before && env FPCHAIN_OUTPUT=out.data ./program > after
// RUN: diff before after
// RUN: not test -s victim
// RUN: %{expect} out.data 'near(ms("spin main"), 150)'
//
// Where perf_event_open is forbidden, and unshare too, as in a container.
// RUN: clang -D_GNU_SOURCE %S/Inputs/forbid.c -o forbid
// RUN: env FPCHAIN_OUTPUT=out.data ./forbid ./program > after
// RUN: diff before after
// RUN: %{expect} out.data 'near(ms("spin main"), 150)'
#include "work.h"

#include <fcntl.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)

static void list_descriptors(void) {
  for (int fd = 0; fd < 1024; fd++)
    if (fcntl(fd, F_GETFD) >= 0)
      printf("%d is open\n", fd);
}

// The child lives on after it has closed its end.
static void sees_end_of_file(void) {
  int data[2], release[2];
  char byte;
  REQUIRE(pipe(data) == 0 && pipe(release) == 0);
  if (fork() == 0) {
    close(data[1]);
    close(release[1]);
    _exit((int)read(release[0], &byte, 1));
  }
  close(data[1]);
  REQUIRE(read(data[0], &byte, 1) == 0);
  close(release[1]);
  wait(0);
}

int main(void) {
  alarm(60);
  spin(50);
  printf("single-threaded: %d\n", __libc_single_threaded);
  list_descriptors();
  sees_end_of_file();
  for (int fd = 3; fd < 1024; fd++)
    close(fd);
  spin(50);
  int victim = open("victim", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  printf("opened %d\n", victim);
  for (int fd = 4; fd < 64; fd++)
    dup2(victim, fd);
  spin(50);
  list_descriptors();
}
