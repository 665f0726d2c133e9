// What the throw path carries by itself, in each form of link. Each case runs
// twice, the second time from the caches. Where lookups.c is linked, the cases
// must also get by without libgcc.
//
// DEFINE: %{count} = -x c %S/Inputs/lookups.c
// RUN: fpchain-c++ -O2 -c %s -o %t.o
// RUN: %{same} env %t.o %{count} | FileCheck %s
// RUN: %{same} env %t.o -fuse-ld=bfd -no-pie %{count}
// RUN: %{same} env %t.o -fuse-ld=lld -static
// RUN: %{same} env %t.o -fuse-ld=bfd -static-pie
// RUN: %{same} env %t.o -static-libstdc++ %{count}
// RUN: %{same} env %t.o -static-libgcc
// RUN: g++ -O2 -fno-pie -c %s -o %t.o && %{same} env %t.o -no-pie %{count}
// RUN: fpchain-c++ %{a64} -mbranch-protection=standard -O2 -c %s -o %t.o
// RUN: %{same} '%{run-a64}' %{a64} %t.o %{count} | FileCheck %s
// RUN: %{same} '%{run-a64}' %{a64} %t.o -static
#include "Inputs/Trace.h"

#include <stdexcept>

extern "C" [[gnu::weak]] unsigned long lookups;

struct Base {
  Base() = default;
  Base(const Base &Other) : Value(Other.Value) { puts("copy"); }
  virtual ~Base() { printf("~Base %d\n", Value); }
  int Value = 1;
};
struct Other {
  virtual ~Other() = default;
  long Value = 2;
};
struct Derived : Other, Base {};
struct Left : virtual Base {};
struct Right : Other, virtual Base {};
struct Diamond : Left, Right {};
struct Twice : Derived, Right {};
struct Hidden : private Base {};

template <class Handler, class Function, class Reader>
NOINLINE void attempt(Function Throw, Reader Read) {
  try {
    guarded("outer", [&] { guarded("inner", Throw); });
  } catch (Handler Caught) {
    printf("caught %ld\n", long(Read(Caught)));
  } catch (...) {
    puts("missed");
  }
}

// CHECK:      ~inner uncaught=1
// CHECK-NEXT: ~outer uncaught=1
// CHECK-NEXT: caught 7
// CHECK:      missed
static void byType() {
  auto Itself = [](auto Value) { return Value; };
  auto Member = [](auto &Object) { return Object.Value; };
  attempt<int>([] { throw 7; }, Itself);
  attempt<long>([] { throw 7; }, Itself);
  attempt<Base &>([] { throw Derived(); }, Member);
  attempt<Base>([] { throw Derived(); }, Member);
  attempt<Base &>([] { throw Diamond(); }, Member);
  attempt<Other &>([] { throw Diamond(); }, Member);
  attempt<Base &>([] { throw Twice(); }, Member);
  attempt<Base &>([] { throw Hidden(); }, Member);
  attempt<std::exception &>([] { throw std::runtime_error("a"); },
                            [](auto &Error) { return *Error.what(); });
}

static void byPointer() {
  static Diamond Whole;
  static Left Part;
  auto Target = [](auto *Pointer) { return Pointer ? Pointer->Value : -1; };
  // One static type, whose virtual base lies at different distances.
  Left *Pointers[] = {&Whole, &Part, nullptr};
  for (Left *Pointer : Pointers)
    attempt<const Base *>([=] { throw Pointer; }, Target);
  attempt<Base *>([] { throw nullptr; }, Target);
  attempt<void *>([] { throw &Whole; }, [](void *P) { return P == &Whole; });
  attempt<const int Base::*>([] { throw &Base::Value; },
                             [](auto Field) { return Part.*Field; });
}

template <unsigned Bytes> static void ofSize() {
  struct Large {
    char Text[Bytes];
  };
  attempt<Large &>(
      [] {
        Large Object;
        memset(Object.Text, 9, Bytes);
        throw Object;
      },
      [](Large &Object) { return Object.Text[Bytes - 1]; });
}

static void rethrowing() {
  try {
    try {
      throw Derived();
    } catch (Base &First) {
      ++First.Value;
      try {
        guarded("within", [] { throw; });
      } catch (Other &) {
        puts("again");
      }
      guarded("leaving", [] { throw; });
    }
  } catch (Base &Second) {
    printf("rethrown %d\n", Second.Value);
  }
}

static void nested() {
  struct CatchesItsOwn {
    ~CatchesItsOwn() {
      attempt<int>([] { throw 3; }, [](int Value) { return Value; });
    }
  };
  try {
    try {
      CatchesItsOwn C;
      throw Derived();
    } catch (...) {
      std::throw_with_nested(std::logic_error("outer"));
    }
  } catch (std::exception &Error) {
    attempt<Base &>([&] { std::rethrow_if_nested(Error); },
                    [](Base &Inner) { return Inner.Value; });
  }
}

static void kept() {
  std::exception_ptr Pointer;
  try {
    throw Diamond();
  } catch (...) {
    Pointer = std::current_exception();
  }
  for (int I = 0; I < 3; ++I)
    attempt<Base &>([&] { std::rethrow_exception(Pointer); },
                    [](Base &Object) { return ++Object.Value; });
  try {
    std::rethrow_exception(Pointer);
  } catch (...) {
    printf("same %d\n", Pointer == std::current_exception());
    Pointer = std::make_exception_ptr(5);
    attempt<Other &>([] { throw; }, [](Other &Object) { return Object.Value; });
  }
  attempt<int>([&] { std::rethrow_exception(Pointer); },
               [](int Value) { return Value; });
}

static void failingObjects() {
  struct NeverMade {
    NOINLINE NeverMade() { throw 4; }
  };
  struct NeverEnds {
    ~NeverEnds() noexcept(false) { throw 5; }
  };
  auto Itself = [](int Value) { return Value; };
  attempt<int>([] { throw NeverMade(); }, Itself);
  attempt<int>(
      [] {
        try {
          throw NeverEnds();
        } catch (NeverEnds &) {
        }
      },
      Itself);
}

/// Each level keeps more values than there are callee-saved registers.
NOINLINE static long crowded(int Depth, long A, double X) {
  static volatile long One = 1;
  long B = A + One, C = B + One, D = C * One, E = D + One, F = E + One,
       G = F + One, H = G + One, I = H + One, J = I + One;
  double Y = X + One, Z = Y * One, W = Z + One;
  if (!Depth)
    throw 0;
  long Inner = 0;
  if (Depth % 3) {
    Inner = crowded(Depth - 1, J, W);
  } else {
    try {
      Inner = crowded(Depth - 1, J, W);
    } catch (int) {
      printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %g %g %g %g\n", A, B, C,
             D, E, F, G, H, I, J, X, Y, Z, W);
      if (Depth < 9)
        throw;
    }
  }
  return Inner + (A ^ B ^ C ^ D ^ E ^ F ^ G ^ H ^ I ^ J) + X * Y * Z * W;
}

int main() {
  expectUnwinder();
  if (&lookups)
    lookups = 0;
  for (int Round = 0; Round < 2; ++Round) {
    byType();
    byPointer();
    ofSize<100>(), ofSize<1024>(), ofSize<1>(), ofSize<70000>();
    rethrowing();
    nested();
    kept();
    failingObjects();
    printf("%ld\n", crowded(9, Round, 0.5));
    printf("left %d %d\n", std::uncaught_exceptions(),
           bool(std::current_exception()));
  }
  // CHECK: left 0 0
  return &lookups && !lookups != !strcmp(getenv("UNWINDER"), "fpchain");
}
