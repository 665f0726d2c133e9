// Has the kernel sample this process's call chains, as `perf record -g` does,
// and judges them against the one path that its calls can take.
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EVEN __attribute__((noinline, disable_tail_calls))
#ifdef MIXED
#define ODD __attribute__((noinline, disable_tail_calls, target("arm")))
#else
#define ODD EVEN
#endif

enum { SAMPLES = 500, PAGE = 4096, RING_PAGES = 256 };

static volatile unsigned sink;

// The emulator takes interrupts only between its blocks, and spends far longer
// on a call than a processor does, so short functions would be sampled mostly
// at their first instruction.
#define WORK()                                                                 \
  for (unsigned i = 0; i < 4000; i++)                                          \
  sink += i

EVEN static void leaf(void) { WORK(); }
static void (*volatile pointer)(void) = leaf;

ODD static double floating(double x) {
  WORK();
  pointer();
  return x * sink;
}

EVEN static void realigned(void) {
  _Alignas(64) volatile double real = sink;
  WORK();
  real = floating(real);
}

ODD static void dynamic(unsigned size) {
  volatile char *bytes = __builtin_alloca(size);
  WORK();
  realigned();
  bytes[size - 1] = 0;
}

EVEN static void variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  WORK();
  dynamic(va_arg(list, unsigned));
  va_end(list);
}

ODD static void huge(void) {
  volatile char bytes[9000];
  bytes[sink % sizeof bytes] = 0;
  WORK();
  variadic(1, sink % 64 + 1);
}

int main(int argc, char **argv);

// Each function is called by the one before it. The count of its callers is its
// index, and no other code runs while samples are taken.
static const void *const path[] = {main,      huge,     variadic, dynamic,
                                   realigned, floating, leaf};

static int depth_of(uint64_t address) {
  int found = -1;
  uintptr_t nearest = 0;
  for (int depth = 0; depth < (int)(sizeof path / sizeof *path); depth++) {
    uintptr_t start = (uintptr_t)path[depth] & ~1U;
    if (start <= address && address - start < PAGE && start > nearest)
      found = depth, nearest = start;
  }
  return found;
}

// Whether `callers` is every function from `depth` - 1 down to main.
static int leads_to_main(const uint64_t *callers, uint64_t count, int depth) {
  if (depth < 0 || count < (uint64_t)depth)
    return 0;
  while (depth--)
    if (depth_of(*callers++ - 2) != depth)
      return 0;
  return 1;
}

struct sample {
  struct perf_event_header header;
  uint64_t count; // of the three below
  uint64_t context, pc, callers[];
};

int main(int argc, char **argv) {
  struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                 .size = sizeof attr,
                                 .config = PERF_COUNT_SW_CPU_CLOCK,
                                 .sample_period = 1000000,
                                 .sample_type = PERF_SAMPLE_CALLCHAIN,
                                 .disabled = 1,
                                 .exclude_kernel = 1};
  int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
  char *ring = mmap(0, (1 + RING_PAGES) * PAGE, PROT_READ | PROT_WRITE,
                    MAP_SHARED, event, 0);
  if (ring == MAP_FAILED || ioctl(event, PERF_EVENT_IOC_ENABLE, 0)) {
    perror("perf_event_open");
    return 1;
  }

  // The ring is too large to wrap before there are enough samples.
  const volatile struct perf_event_mmap_page *control = (void *)ring;
  const struct sample *samples[SAMPLES];
  int count = 0;
  for (uint64_t tail = 0; count < SAMPLES;) {
    huge();
    if (tail == control->data_head)
      continue;
    __sync_synchronize();
    const struct sample *next = (void *)(ring + PAGE + tail);
    tail += next->header.size;
    if (next->header.type == PERF_RECORD_SAMPLE)
      samples[count++] = next;
  }
  ioctl(event, PERF_EVENT_IOC_DISABLE, 0);

  // A sample in a prologue reaches main without its immediate caller.
  int whole = 0, reach_main = 0;
  for (int i = 0; i < SAMPLES; i++) {
    const struct sample *s = samples[i];
    int depth = s->count < 2 ? -1 : depth_of(s->pc);
    int is_whole = leads_to_main(s->callers, s->count - 2, depth);
    whole += is_whole;
    reach_main +=
        is_whole ||
        (depth > 1 && leads_to_main(s->callers, s->count - 2, depth - 1));
  }
  printf("%s: %s: of %d chains, %d are whole and %d reach main\n", argv[0],
         whole * 100 >= SAMPLES * 97 ? "PASS" : "FAIL", SAMPLES, whole,
         reach_main);
  return 0;
}
