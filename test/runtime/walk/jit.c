// Generated code is walked, and named in the perf map once it is registered.
// RUN: %{each-target}
// RUN: fpchain-cc %{walk} --frames=reserve %s -o %t && %t
// RUN: fpchain-cc %{a64} %{walk} --frames=reserve %s -o %t && %{run-a64} %t
// RUN: fpchain-cc %{walk} %{oracle-x64} -DSTEP -u fpchain_backtrace_context %s -o %t
// RUN: %{oracle} --manual fpchain=everywhere -- %t
#include "recorded.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef STEP
#include "oracle.h"
#endif

// Links a record, calls its argument, and returns.
#if defined(__x86_64__)
static const uint8_t function[] = {0x55, 0x48, 0x89, 0xe5,
                                   0xff, 0xd7, 0xc9, 0xc3};
#elif defined(__i386__)
static const uint8_t function[] = {0x55, 0x89, 0xe5, 0x83, 0xec, 0x08,
                                   0xff, 0x55, 0x08, 0xc9, 0xc3};
#elif defined(__aarch64__)
static const uint32_t function[] = {0xa9be7bfd, 0x910003fd, 0xd63f0000,
                                    0x910003bf, 0xa8c27bfd, 0xd65f03c0};
#else
static const uint32_t function[] = {0xe92d5810, 0xe28db010, 0xe12fff30,
                                    0xe24bd010, 0xe8bd9810};
#endif

static char *code;

static int is_registered;

NOINLINE static void check(void) {
  FRAME();
  struct trace t;
  own.foreign = 1;
  EXPECT_WHOLE(t, NULL);
  REQUIRE((size_t)((char *)t.pcs[1] - code) < sizeof function);
  REQUIRE((uintptr_t)t.pcs[3] == own.outer->pc);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_TRUSTED) == (size_t)!is_registered);
}

NOINLINE static void run(void (*callback)(void)) {
  FRAME();
  ((void (*)(void (*)(void)))code)(callback);
}

#ifdef STEP
NOINLINE static void nothing(void) { __asm__ volatile(""); }
static void stepped(void *unused) {
  (void)unused;
  run(nothing);
}
#endif

static void check_map(const char *path) {
  char want[64], got[64] = "";
  snprintf(want, sizeof want, "%lx %zx lambda 1\n", (unsigned long)code,
           sizeof function);
  FILE *map = fopen(path, "r");
  if (!map)
    return REQUIRE(!"the map exists");
  size_t size = fread(got, 1, sizeof got - 1, map);
  fclose(map);
  unlink(path);
  REQUIRE(size && !strcmp(got, want));
}

static void leave_stale_map(const char *path) {
  unlink(path);
  int map = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  struct timespec long_ago[2] = {{1, 0}, {1, 0}};
  REQUIRE(write(map, "1 1 stale\n", 10) == 10 && !futimens(map, long_ago));
  close(map);
}

int main(void) {
  CALLBACK();
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  leave_stale_map(path);
  char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  code = memcpy(pages + 4092, function, sizeof function);
  __builtin___clear_cache(code, code + sizeof function);

  run(check);
  REQUIRE(!fpchain_register_code(code, sizeof function, "lambda 1"));
  is_registered = 1;
  run(check);
#ifdef STEP
  oracle_run(stepped, NULL);
#endif
  REQUIRE(fpchain_register_code(code - 4, 5, "overlap") == EEXIST);
  REQUIRE(fpchain_register_code(pages, 4, "two\nlines") == EINVAL);
  REQUIRE(fpchain_register_code(pages, 0, "empty") == EINVAL);
  REQUIRE(fpchain_register_code(pages, SIZE_MAX, "wraps") == EINVAL);
  REQUIRE(fpchain_unregister_code(code, sizeof function + 1) == ENOENT);
  REQUIRE(!fpchain_register_code(code - 4, 4, NULL));
  check_map(path);

  REQUIRE(!fpchain_unregister_code(code, sizeof function));
  is_registered = 0;
  run(check);
  REQUIRE(fpchain_unregister_code(code, sizeof function) == ENOENT);
  REQUIRE(!fpchain_unregister_code(code - 4, 4));
  return 0;
}
