// Exceptions that threads share, and throws in a child that was forked while
// others were in flight.
//
// RUN: fpchain-c++ -O2 -c %s -o %t.o && %{same} env %t.o | FileCheck %s
// RUN: %{same} env %t.o -static | FileCheck %s
// CHECK:      wrong 0, alive 0
// CHECK-NEXT: children 20
#include "Inputs/Trace.h"

#include <atomic>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::atomic<long> Alive, Wrong;

struct Base {
  explicit Base(long Value) : Value(Value) { ++Alive; }
  Base(const Base &Other) : Base(Other.Value) {}
  virtual ~Base() { --Alive, Value = -1; }
  long Value;
};
template <unsigned Bytes> struct Sized : virtual Base {
  using Base::Base;
  char Filler[Bytes] = {};
};

NOINLINE static void thrower(long Value, int Depth) {
  struct InFlight {
    ~InFlight() { Wrong += std::uncaught_exceptions() != 1; }
  } Check;
  if (Depth)
    thrower(Value, Depth - 1);
  if (Value % 3)
    throw Sized<8>(Value);
  throw Sized<900>(Value);
}

/// Each thread leaves its exception here, and rethrows the one that it finds.
/// So the last reference is dropped now in a handler, now outside.
static std::atomic<std::exception_ptr *> Mailbox;

static void exchange(long Value) {
  try {
    thrower(Value, Value % 4);
  } catch (Base &Own) {
    if (auto *Other = Mailbox.exchange(new auto(std::current_exception()))) {
      try {
        std::rethrow_exception(*Other);
      } catch (Base &Theirs) {
        delete Other;
        Wrong += Theirs.Value < 0;
      }
    }
    Wrong += Own.Value != Value;
  }
}

int main() {
  expectUnwinder();
  std::vector<std::thread> Threads;
  Threads.reserve(4);
  for (int I = 0; I < 4; ++I)
    Threads.emplace_back([I] {
      for (long Value = I; Value < 8000; Value += 4)
        exchange(Value);
    });
  int Children = 0;
  for (int I = 0; I < 20; ++I) {
    // In a static program libgcc takes a lock, which a child could inherit.
    bool MayThrow = !strcmp(getenv("UNWINDER"), "fpchain");
    if (!fork()) {
      for (long Value = 0; MayThrow && Value < 12; ++Value)
        exchange(Value);
      _exit(Wrong != 0);
    }
    int Status;
    wait(&Status);
    Children += !Status;
  }
  for (std::thread &Thread : Threads)
    Thread.join();
  delete Mailbox.load();
  printf("wrong %ld, alive %ld\nchildren %d\n", Wrong.load(), Alive.load(),
         Children);
}
