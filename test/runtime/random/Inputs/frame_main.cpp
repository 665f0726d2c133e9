// Calls each generated function a few times, and prints a line for it. With an
// argument, that many of the calls run in a storm of signals.
#include "frame_main.h"
#include "storm.h"

#include <cstdio>
#include <cstdlib>

#pragma clang section text = "stock_text"

u64 memory[8];
thread_local u64 mine;
static unsigned countdown;

u64 mix(u64 x) {
#ifdef __x86_64__
  asm volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
               "mov $-1, %%\\r\n.endr" ::
                   : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10",
                     "r11");
#endif
  volatile u64 junk[24];
  for (int i = 0; i < 24; i += 5)
    junk[i] = ~x;
  return junk[0] * 0x9e3779b97f4a7c15 >> 7;
}

u64 many(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
  return a + b * 3 + c * 5 + d + e + f + g * 7 + h * 11;
}

u64 *keep(u64 *p) { return p; }

void fail(u64 x) {
  storm_pause();
  throw u64(x);
}

void fail(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) {
  fail(many(a, b, c, d, e, f, 0, 0));
}

void fail_soon(u64 x) {
  if (++countdown % 4 == 0)
    fail(x);
}

u64 caught(u64 x) {
  storm_resume();
  return x;
}

#define EACH_KEPT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DECLARE(N)                                                             \
  unsigned long word##N = seeds[N];                                            \
  double real##N = seeds[N];
#define CHECK(N) intact &= word##N == seeds[N] && real##N == seeds[N];

/// Enough values live across the call to fill every callee-saved register.
[[gnu::noinline]] static u64 call(Entry entry, u64 bits, u64 mask) {
  static volatile unsigned seeds[] = {11, 13, 17, 19, 23, 29, 31, 37, 41, 43};
  EACH_KEPT(DECLARE)
  u64 result;
  try {
    result = entry(bits, mask);
  } catch (u64 thrown) {
    result = ~thrown;
  }
  bool intact = true;
  EACH_KEPT(CHECK)
  if (!intact) {
    std::fputs("the caller's registers were changed\n", stderr);
    std::exit(1);
  }
  return result;
}

int main(int argc, char **argv) {
  long stormy_rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
  for (unsigned index = 0; index < entry_count; index++) {
    // So that a difference shows in the line of the function at fault only.
    u64 sum = mix(index);
    for (u64 &word : memory)
      word = sum = mix(sum);
    mine = countdown = 0;
    for (int round = 0; round < 12; round++) {
      if (round < stormy_rounds)
        storm_begin(reinterpret_cast<void (*)()>(entries[index]));
      u64 result = call(entries[index], sum, round & 1 ? 3 : ~u64(0));
      storm_end();
      sum = mix(sum + result + mine);
    }
    for (u64 word : memory)
      sum = mix(sum + word);
    std::printf("f%u %llx\n", index, static_cast<unsigned long long>(sum));
  }
}
