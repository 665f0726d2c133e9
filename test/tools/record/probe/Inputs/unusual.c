/* unusual CASE: calls `probed` in ways that a tracer easily gets wrong. */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int first = 3, second = 5;
static char stack[1 << 16] __attribute__((aligned(16)));

/* Neither begins with an instruction that is emulated on x86-64. */
NOINLINE int probed(void) { return first; }
NOINLINE int other(void) { return second; }

NOINLINE void *last(void **link) {
  void **next;
  while ((next = *(void *volatile *)link))
    link = next;
  return link;
}

static int await(void) {
  int status;
  return wait(&status) < 0 || status;
}

static int call_other(void *unused) { return other() != 5; }

/* A child that is no thread, and may share our memory. */
static int cloned(int flags) {
  return probed() != 3 ||
         clone(call_other, stack + sizeof stack, flags | SIGCHLD, NULL) < 0 ||
         await() || probed() != 3;
}

/* As a server does that moves its code to huge pages. */
static int moved(void) {
  size_t size = getpagesize();
  char *page = (char *)probed - (uintptr_t)probed % size;
  char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, page, size);
  mprotect(copy, size, PROT_READ | PROT_EXEC);
  mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, page);
  return !dlopen("libm.so.6", RTLD_NOW) || probed() != 3;
}

/* Signals that it ignores come more often than its wait ends. */
static int pestered(void) {
  pid_t parent = getpid(), child = fork();
  while (!child && !kill(parent, SIGWINCH))
    usleep(20000);
  if (!child)
    _exit(0);
  struct epoll_event event;
  alarm(20);
  int result = epoll_wait(epoll_create1(0), &event, 1, 300);
  kill(child, SIGKILL);
  return result || probed() != 3;
}

/* The recorder comes while a child has our memory. */
static int lent(void) {
  char byte;
  // NOLINTBEGIN(*vfork*, *Vfork*, *unsafe*)
  if (!vfork())
    _exit(write(1, "ready\n", 6) < 0 || read(0, &byte, 1) < 0 || probed() != 3);
  // NOLINTEND(*vfork*, *Vfork*, *unsafe*)
  return await() || read(0, &byte, 1) < 0 || probed() != 3;
}

/* It is killed in a fork, and the child answers. */
static int orphaned(void) {
  puts("ready");
  fflush(stdout);
  if (getchar() != EOF && !fork() && getchar() == EOF)
    printf("%d\n", probed());
  return 0;
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "shares"))
    return cloned(CLONE_VM);
  if (!strcmp(argv[1], "copies"))
    return cloned(CLONE_VFORK);
  if (!strcmp(argv[1], "moved"))
    return moved();
  if (!strcmp(argv[1], "pestered"))
    return pestered();
  if (!strcmp(argv[1], "lent"))
    return lent();
  if (!strcmp(argv[1], "orphaned"))
    return orphaned();
  void *end = NULL, *middle = &end, *head = &middle;
  return last(&head) != &end;
}
