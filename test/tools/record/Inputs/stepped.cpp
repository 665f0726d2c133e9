// usage: stepped MICROSECONDS STRIDE
// After a line of input, it interrupts itself all through some work. At each
// STRIDE-th interrupt it walks its stack in the process, and then stays in the
// handler so that it is sampled there. The file `walks` gets a line for each:
// two times, the handler's return address, the walk's end, and its entries.
#include "work.h"

#include <csignal>
#include <cstring>
#include <fpchain.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

struct Walk {
  long long begin, end;
  void *trampoline, *pcs[64];
  uint8_t kinds[64];
  fpchain_walk_result result;
};

static Walk walks[1 << 16];
static volatile long count;
static long microseconds, stride;

static long long now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#ifdef __x86_64__
// The trap flag interrupts each instruction.
constexpr int Interrupt = SIGTRAP;
static bool isDue() {
  static long steps;
  return ++steps % stride == 0;
}
static void goOn() {}
static bool isDone() { return true; }
static void toggle(int, siginfo_t *, void *context) {
  static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}
// push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
static const uint8_t caller[] = {0x55, 0x48, 0x89, 0xe5,
                                 0xff, 0xd7, 0x5d, 0xc3};
#else
constexpr int Interrupt = SIGALRM;
static bool isDue() { return true; }
static void goOn() {
  itimerval once = {{}, {0, 500 + count * 37 % 500}};
  setitimer(ITIMER_REAL, &once, nullptr);
}
static bool isDone() { return count * stride > 20000; }
static void toggle(int, siginfo_t *, void *) { goOn(); }
// stp x29, x30, [sp, -32]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 32; ret
static const uint32_t caller[] = {0xa9be7bfd, 0x910003fd, 0xd63f0000,
                                  0xa8c27bfd, 0xd65f03c0};
#endif

static void interrupted(int, siginfo_t *, void *context) {
  if (!isDue() || count == sizeof walks / sizeof *walks)
    return;
  Walk &walk = walks[count++];
  walk.result = fpchain_walk(context, walk.pcs, walk.kinds, 64);
  walk.trampoline = __builtin_return_address(0);
  walk.begin = now();
  do
    walk.end = now();
  while (walk.end - walk.begin < microseconds * 1000);
  goOn();
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  REQUIRE(!sigaction(signal, &action, nullptr));
}

static int compare(const void *a, const void *b) {
  return strcmp(static_cast<const char *>(a), static_cast<const char *>(b));
}

NOINLINE void inLibc() {
  char words[6][16];
  for (int i = 0; i < 6; i++)
    snprintf(words[i], sizeof *words, "%d", i * 7 % 5);
  qsort(words, 6, sizeof *words, compare);
  void *volatile block = calloc(1, 3000);
  free(block);
}

struct Guard {
  NOINLINE ~Guard() { NO_TAIL_CALL(); }
};

NOINLINE void thrower() {
  Guard guard;
  throw 1;
}

NOINLINE void catcher() {
  try {
    thrower();
  } catch (int) {
    NO_TAIL_CALL();
  }
}

// A handler starts without the trap flag.
static void inHandler(int, siginfo_t *, void *) {
  raise(SIGUSR2);
  inLibc();
  NO_TAIL_CALL();
}

NOINLINE void interpret() {
  static const char bytecode[1] = {};
  fpchain_frame frame;
  fpchain_push_frame(&frame, bytecode, &frame);
  inLibc();
  fpchain_pop_frame(&frame);
}

static void (*generated)(void (*)());

NOINLINE void work() {
  catcher();
  raise(SIGUSR1);
  generated(interpret);
  NO_TAIL_CALL();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  microseconds = strtol(argv[1], nullptr, 10);
  stride = strtol(argv[2], nullptr, 10);
  char *code = static_cast<char *>(mmap(nullptr, sizeof caller,
                                        PROT_READ | PROT_WRITE | PROT_EXEC,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  memcpy(code, caller, sizeof caller);
  __builtin___clear_cache(code, code + sizeof caller);
  REQUIRE(!fpchain_register_code(code, sizeof caller, "generated"));
  generated = reinterpret_cast<void (*)(void (*)())>(code);
  handle(Interrupt, interrupted);
  handle(SIGUSR1, inHandler);
  handle(SIGUSR2, toggle);
  // A first throw takes many times the steps. qsort is still bound lazily.
  catcher();
  now();
  puts("ready");
  fflush(stdout);
  getchar();
  // From these samples the recorder learns how large the thrower's frame is.
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
    for (int i = 0; i < 100; i++)
      catcher();

  raise(SIGUSR2);
  do
    work();
  while (!isDone());
  raise(SIGUSR2);
  signal(Interrupt, SIG_IGN);

  FILE *out = fopen("walks", "w");
  for (const Walk *walk = walks; walk != walks + count; ++walk) {
    fprintf(out, "%lld %lld %p %d", walk->begin, walk->end, walk->trampoline,
            walk->result.end);
    // As a profile has them, where every entry reads as a return address.
    for (size_t i = 0; i < walk->result.count; i++)
      fprintf(out, " %#lx",
              reinterpret_cast<uintptr_t>(walk->pcs[i]) +
                  !fpchain_is_return_address(walk->kinds[i]));
    fputc('\n', out);
  }
  return fclose(out);
}
