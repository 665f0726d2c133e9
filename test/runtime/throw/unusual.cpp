// What the system's unwinder must take over, at the throw or part of the way.
//
// RUN: fpchain-c++ -O2 -w -c %s -o %t.o
// RUN: gcc -O2 -fexceptions -c %S/Inputs/cleanup.c -o %t.c.o
// RUN: g++ -O2 -std=c++14 -w -fnon-call-exceptions -c %S/Inputs/gcc.cpp -o %t.gcc.o
// RUN: %{same} env %t.o %t.c.o %t.gcc.o | FileCheck %s
// RUN: %{same} env %t.o %t.c.o %t.gcc.o -static | FileCheck %s
// RUN: fpchain-c++ %{a64} -O2 -w -c %s -o %t.o
// RUN: aarch64-linux-gnu-gcc -O2 -fexceptions -c %S/Inputs/cleanup.c -o %t.c.o
// RUN: aarch64-linux-gnu-g++ -O2 -std=c++14 -w -fnon-call-exceptions -c %S/Inputs/gcc.cpp -o %t.gcc.o
// RUN: %{same} '%{run-a64}' %{a64} %t.o %t.c.o %t.gcc.o | FileCheck %s
// RUN: %{same} '%{run-a64}' %{a64} %t.o %t.c.o %t.gcc.o -static | FileCheck %s
#include "Inputs/Trace.h"

#include <csignal>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

using Function = void (*)();
extern "C" void with_c_cleanup(Function);
extern "C" void __register_frame(void *), __deregister_frame(void *);
void allowsOnlyInt(Function), allowsNothing(Function), faults();

NOINLINE static void thrower() {
  guarded("thrower", [] { throw 1; });
}

static void attempt(const char *Name, Function Body) {
  try {
    guarded(Name, Body);
  } catch (int Value) {
    printf("%s: caught %d\n", Name, Value);
  } catch (...) {
    printf("%s: caught something\n", Name);
  }
}

static void inThread(const char *Name, Function Body) {
  static Function Start;
  Start = Body;
  pthread_t Thread;
  pthread_create(
      &Thread, nullptr,
      [](void *Name) -> void * {
        try {
          guarded(static_cast<char *>(Name), Start);
        } catch (abi::__forced_unwind &) {
          attempt("meanwhile", thrower);
          guarded("forced", [] { throw; });
        }
        return nullptr;
      },
      const_cast<char *>(Name));
  void *Result;
  pthread_join(Thread, &Result);
  printf("%s: result %ld\n", Name, reinterpret_cast<long>(Result));
}

static void inChild(const char *Name, Function Body) {
  fflush(stdout);
  if (!fork()) {
    std::set_terminate([] {
      printf("terminate with %d\n", bool(std::current_exception()));
      fflush(stdout);
      _exit(9);
    });
    Body();
    _exit(0);
  }
  int Status;
  wait(&Status);
  printf("%s: status %d\n", Name, WEXITSTATUS(Status));
}

static void raiseForeign() {
  static _Unwind_Exception Foreign;
  Foreign.exception_class = 0x4f54484552000000;
  Foreign.exception_cleanup = [](_Unwind_Reason_Code Why, _Unwind_Exception *) {
    printf("deleted for reason %d\n", Why);
  };
  try {
    guarded("raiser", [] { _Unwind_RaiseException(&Foreign); });
  } catch (...) {
    guarded("rethrower", [] { throw; });
  }
}

/// Calls thrower from generated code, whose table is registered with libgcc.
static void throughGeneratedCode() {
#ifdef __x86_64__
  // push %rax; call *%rdi
  static const unsigned char Code[] = {0x50, 0xff, 0xd7};
  const unsigned char Return = 16, Sp = 7;
#else
  // stp x29, x30, [sp, #-16]!; blr x0
  static const unsigned Code[] = {0xa9bf7bfd, 0xd63f0000};
  const unsigned char Return = 30, Sp = 31;
#endif
  auto *Page = static_cast<char *>(mmap(nullptr, 4096,
                                        PROT_READ | PROT_WRITE | PROT_EXEC,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  memcpy(Page, Code, sizeof Code);
  __builtin___clear_cache(Page, Page + sizeof Code);
  struct Table {
    unsigned CieBytes = 20, Id = 0;
    // The CFA is sp + 16, and the return address is just below it.
    unsigned char Cie[16] = {1,    0,  1,  0x78,          Return,
                             0x0c, Sp, 16, 0x80 | Return, 1};
    unsigned FdeBytes = 20, ToCie = 28;
    char *Begin;
    long Size = sizeof Code, End = 0;
    ~Table() { __deregister_frame(this); }
  } Frames;
  Frames.Begin = Page;
  __register_frame(&Frames);
  reinterpret_cast<void (*)(Function)>(Page)(thrower);
}

static void throwOn(int Signal) {
  struct sigaction Action = {};
  Action.sa_handler = [](int) { thrower(); };
  Action.sa_flags = SA_NODEFER;
  sigaction(Signal, &Action, nullptr);
}

static void everything() {
  // CHECK: C cleanup
  // CHECK: C: caught 1
  attempt("C", [] { with_c_cleanup(thrower); });

  // CHECK: qsort: caught 1
  attempt("qsort", [] {
    // glibc does not declare it noexcept.
    int Values[9] = {};
    qsort(Values, 9, sizeof(int),
          [](const void *, const void *) { return thrower(), 0; });
  });

  // CHECK: once: caught 1
  // CHECK: second try
  std::once_flag Own;
  static std::once_flag *Flag;
  Flag = &Own;
  attempt("once", [] { std::call_once(*Flag, thrower); });
  std::call_once(*Flag, [] { puts("second try"); });

  // CHECK: deleted for reason 1
  // CHECK: generated: caught 1
  attempt("foreign", raiseForeign);
  attempt("generated", throughGeneratedCode);

  // CHECK: ~faulting
  // CHECK: fault: caught 1
  throwOn(SIGSEGV);
  attempt("fault", faults);
  // CHECK: signal: caught 1
  throwOn(SIGUSR1);
  attempt("signal", [] {
    int (*volatile Raise)(int) = raise;
    Raise(SIGUSR1);
  });

  // CHECK: ~forced
  // CHECK: exit: result 5
  // CHECK: cancel: result -1
  inThread("exit", [] { pthread_exit(reinterpret_cast<void *>(5)); });
  inThread("cancel", [] {
    pthread_cancel(pthread_self());
    pthread_testcancel();
  });

  // CHECK: allowed: caught 1
  // CHECK: unexpected: status 9
  attempt("allowed", [] { allowsOnlyInt(thrower); });
  inChild("unexpected",
          [] { attempt("no", [] { allowsOnlyInt([] { throw 1.0; }); }); });

  // With no handler, nothing is unwound.
  // CHECK-NEXT: terminate with 1
  // CHECK-NEXT: uncaught: status 9
  // CHECK-NEXT: terminate with 0
  // CHECK-NEXT: nothing to rethrow: status 9
  // CHECK:      GCC's noexcept: status 9
  // CHECK:      clang's noexcept: status 9
  // CHECK:      two at once: status 9
  inChild("uncaught", thrower);
  inChild("nothing to rethrow", [] { throw; });
  inChild("GCC's noexcept",
          [] { attempt("no", [] { allowsNothing(thrower); }); });
  inChild("clang's noexcept",
          [] { attempt("no", []() noexcept { thrower(); }); });
  inChild("two at once", [] {
    attempt("no", [] {
      struct Throws {
        ~Throws() noexcept(false) { thrower(); }
      } Second;
      thrower();
    });
  });
}

int main() {
  expectUnwinder();
  everything();
  everything();
}
