// Boost.Context, and a runtime that switches stacks with its own code.
// RUN: fpchain-c++ %{walk} %s -lboost_context -o %t && %t
#include "recorded.h"

#include <boost/context/fiber.hpp>
#include <fpchain/walk.hpp>
#include <vector>

namespace context = boost::context;

// call_linked keeps the chain across the switch. call_cut has no table, never
// returns by itself, and leaves garbage where a walker would look.
extern "C" void call_linked(void (*)(), void *Top);
extern "C" void call_cut(void (*)(), void *Top);
asm(R"(
call_linked:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rsi, %rsp
  call *%rdi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
call_cut:
  push %rbp
  push %rbx
  lea 1f(%rip), %rbx
  xchg %rsi, %rsp
  push %rsi
  push %rsi
  mov $0x123, %ebp
  call *%rdi
  jmp *%rbx
1:
  pop %rsp
  pop %rbx
  pop %rbp
  ret
)");

static std::vector<char> Stack(1 << 18);

struct Preallocated {
  context::stack_context allocate() {
    context::stack_context C;
    C.size = Stack.size();
    C.sp = Stack.data() + Stack.size();
    return C;
  }
  void deallocate(context::stack_context &) {}
};

NOINLINE static void check() {
  CALLBACK();
  trace T;
  EXPECT_WHOLE(T, nullptr);
}

static context::fiber body(context::fiber &&Caller) {
  check();
  return std::move(Caller);
}

NOINLINE static void boostAlone() {
  FRAME();
  innermost = nullptr;
  context::fiber(body).resume();
}

NOINLINE static void boostLinked() {
  FRAME();
  context::fiber F(std::allocator_arg, Preallocated(), body);
  fpchain::fiber Declared(Stack.data(), Stack.size());
  fpchain::fiber_scope Scope(Declared);
  F = std::move(F).resume();
}

NOINLINE static void ownSwitch() {
  FRAME();
  fpchain::fiber Declared(Stack.data(), Stack.size());
  fpchain::fiber_scope Scope(Declared);
  call_cut(check, Stack.data() + Stack.size());
}

// From the heap to a higher stack, and from there to a lower one.
NOINLINE static void chainedSwitches() {
  FRAME();
  static char Lower[1 << 16];
  call_linked([] { call_linked(check, Stack.data() + Stack.size()); },
              Lower + sizeof Lower);
}

NOINLINE static void cxxInterface() {
  FRAME();
  static const char Name[] = "script";
  {
    fpchain::frame_scope Frame(Name);
    auto Trace = fpchain::stack_trace<16>::capture();
    REQUIRE(Trace.reason() == FPCHAIN_END_COMPLETE && Trace.size() > 3);
    REQUIRE(Trace[1] == Name && Trace.kind(1) == FPCHAIN_ENTRY_INTERPRETED);
    REQUIRE(reinterpret_cast<uintptr_t>(Trace.begin()[2]) == own.pc);
    REQUIRE(Trace.lookup_address(2) == own.pc - 1);
  }
  auto Short = fpchain::stack_trace<2>::capture();
  REQUIRE(Short.reason() == FPCHAIN_END_BUFFER_FULL);
  REQUIRE(reinterpret_cast<uintptr_t>(Short.end()[-1]) == own.pc);
}

int main() {
  CALLBACK();
  boostAlone();
  boostLinked();
  ownSwitch();
  chainedSwitches();
  cxxInterface();
}
