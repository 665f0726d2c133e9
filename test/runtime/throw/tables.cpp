// Frames and tables of the rarer forms that compilers write.
//
// DEFINE: %{compare} = -w -c %s -o %t.o && %{same} env %t.o
// RUN: fpchain-c++ -O0 %{compare} | FileCheck %s
// RUN: fpchain-c++ -O2 --frames=off -fomit-frame-pointer %{compare}
// RUN: fpchain-c++ -O2 --frames=off -fbasic-block-sections=all %{compare}
// RUN: fpchain-c++ -O2 --frames=off -fbasic-block-sections=all -fno-pie %{compare} -no-pie
// RUN: fpchain-c++ -O2 -mcmodel=large %{compare}
// RUN: g++ -O2 -fno-dwarf2-cfi-asm %{compare}
// RUN: g++ -Os -mcmodel=large -fno-pie %{compare} -no-pie
// RUN: aarch64-linux-gnu-g++ -O2 -fomit-frame-pointer -mbranch-protection=pac-ret+b-key -w -c %s -o %t.o
// RUN: %{same} '%{run-a64}' %{a64} %t.o | FileCheck %s
#include "Inputs/Trace.h"

#include <alloca.h>
#include <sstream>
#include <vector>

using Function = void (*)();
static volatile long One = 1;

NOINLINE static void use(void *Memory) { asm volatile("" ::"r"(Memory)); }
NOINLINE static void thrower() {
  guarded("thrower", [] { throw 1; });
}

/// The landing pad must find sp as it was before the arguments were pushed.
static void (*volatile WithMany)(long, long, long, long, long, long, long, long,
                                 long, long, long) = [](auto...) { thrower(); };

NOINLINE static void pushes() {
  char *Frames[3];
  for (char *&Frame : Frames) {
    try {
      WithMany(1, 2, 3, 4, 5, 6, 7, 8, 9, One, 11);
    } catch (int) {
    }
    Frame = [] NOINLINE { return (char *)__builtin_frame_address(0) + One; }();
  }
  printf("drift %td\n", Frames[2] - Frames[0]);
  thrower();
}

NOINLINE static void realigned() {
  Guard G{"realigned"};
  alignas(256) char Aligned[256];
  use(Aligned);
  use(alloca(One * 100));
  thrower();
}

NOINLINE static void huge() {
  Guard G{"huge"};
  char Large[1 << 20];
  use(Large);
  thrower();
}

/// The inner throw overwrites what the outer one's search has left in the header.
NOINLINE static void rethrowsTwice() {
  struct Peeks {
    ~Peeks() {
      try {
        throw;
      } catch (int Value) {
        printf("peeked %d\n", Value);
      }
    }
  };
  try {
    thrower();
  } catch (...) {
#ifdef __clang__ // With GCC's tables, the system's unwinder never ends.
    Peeks P;
#endif
    guarded("rethrower", [] { throw; });
  }
}

/// libstdc++ gives this exception a type_info of a class of its own.
NOINLINE static void failsToRead() {
  std::istringstream In;
  In.exceptions(std::ios::failbit);
  try {
    In.get();
  } catch (std::ios::failure &Error) {
    puts(Error.what());
  }
  printf("%d\n", std::vector<int>().at(1));
}

// CHECK:      drift 0
// CHECK:      ~realigned
// CHECK:      ~huge
// CHECK:      iostream error
// CHECK:      caught vector::_M_range_check
int main() {
  expectUnwinder();
  for (int Round = 0; Round < 2; ++Round)
    for (Function Case :
         {pushes, realigned, huge, rethrowsTwice, failsToRead}) {
      long A = One + 1, B = One + 2, C = One + 3;
      try {
        guarded("main", Case);
      } catch (int Value) {
        printf("caught %d with %ld %ld %ld\n", Value, A, B, C);
      } catch (std::exception &Error) {
        printf("caught %s\n", Error.what());
      }
    }
}
