// Each case throws through ten frames and catches. This file is built into the
// program and into a library.
#include <stdexcept>

namespace {

constexpr int Frames = 10;

using Function = void (*)();

struct Cleanup {
  ~Cleanup() { asm volatile("" ::: "memory"); }
};
struct Nothing {};

template <class Local, int Depth>
[[gnu::noinline]] void descend(Function Leave) {
  [[maybe_unused]] Local Object;
  if constexpr (Depth == 1)
    Leave();
  else
    descend<Local, Depth - 1>(Leave);
  asm volatile("" ::: "memory");
}

/// Hides from the optimizer whether the call returns.
template <class Local, int Depth = Frames - 1>
[[gnu::always_inline]] inline void callDown(Function Leave) {
  asm volatile("" : "+r"(Leave));
  descend<Local, Depth>(Leave);
}

template <class Handler, class Local>
[[gnu::always_inline]] inline void repeat(long Count, Function Leave) {
  while (Count > 0)
    try {
      callDown<Local>(Leave);
    } catch (Handler &) {
      --Count;
    }
}

} // namespace

extern "C" {

void catch_int(long Count) {
  repeat<int, Nothing>(Count, [] { throw 1; });
}

void catch_runtime_error(long Count) {
  repeat<std::exception, Nothing>(Count,
                                  [] { throw std::runtime_error("failed"); });
}

void catch_destructors(long Count) {
  repeat<int, Cleanup>(Count, [] { throw 1; });
}

void catch_rethrow(long Count) {
  try {
    throw 1;
  } catch (int) {
    repeat<int, Nothing>(Count, [] { throw; });
  }
}
}
