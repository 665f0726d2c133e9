// The CPU time to set up a handler, call ten frames deep and come back to it,
// with each mechanism. The rounds are interleaved, and each figure is a median.
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <ctime>
#include <fpchain.h>
#include <vector>

namespace {

constexpr int Frames = 10, Rounds = 51;

using Function = void (*)();

template <int Depth> [[gnu::noinline]] void descend(Function Leave) {
  if constexpr (Depth == 1)
    Leave();
  else
    descend<Depth - 1>(Leave);
  asm volatile("" ::: "memory");
}

/// Hides from the optimizer whether the call returns.
void callDown(Function Leave) {
  asm volatile("" : "+r"(Leave));
  descend<Frames - 1>(Leave);
}

void withReturn() {
  callDown([] {});
}

void withRaise() {
  fpchain_handler Handler;
  if (fpchain_push_handler(&Handler) == 0)
    callDown([] { fpchain_raise(nullptr); });
}

jmp_buf Target;

void withLongjmp() {
  if (_setjmp(Target) == 0)
    callDown([] { _longjmp(Target, 1); });
}

void withThrow() {
  try {
    callDown([] { throw 1; });
  } catch (int) {
    return;
  }
}

double nanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return double(Now.tv_sec) * 1e9 + double(Now.tv_nsec);
}

struct Mechanism {
  const char *Name;
  Function Run;
  int Repeats;
  bool Records = false;
  std::vector<double> Times = {};
};

} // namespace

int main() {
  Mechanism All[] = {{"fpchain_raise", withRaise, 100000},
                     {"fpchain_raise, recording", withRaise, 20000, true},
                     {"_longjmp", withLongjmp, 100000},
                     {"C++ throw", withThrow, 500},
                     {"ordinary returns", withReturn, 100000}};
  void *Pcs[64];
  for (int Round = 0; Round != Rounds; ++Round)
    for (Mechanism &M : All) {
      fpchain_record_raises(M.Records ? Pcs : nullptr, 64);
      double Start = nanoseconds();
      for (int I = 0; I != M.Repeats; ++I)
        M.Run();
      M.Times.push_back((nanoseconds() - Start) / M.Repeats);
    }
  puts("| Through 10 frames | ns | Ratio |\n|---|--:|--:|");
  for (Mechanism &M : All) {
    std::sort(M.Times.begin(), M.Times.end());
    printf("| %s | %.1f | %.2f |\n", M.Name, M.Times[Rounds / 2],
           M.Times[Rounds / 2] / All[0].Times[Rounds / 2]);
  }
}
