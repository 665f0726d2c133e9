// Functions that the compiler makes up get a record like any other.
//
// DEFINE: %{cc} = fpchain-c++ %{x64} -std=c++20 -S %s -o -
// RUN: %{cc} -O0 | FileCheck %s --check-prefixes=RESOLVER,AWAIT
// RUN: %{cc} -O2 | FileCheck %s --check-prefixes=RESOLVER,RESUME
// RUN: %{cc} -O2 -fsanitize=hwaddress | FileCheck %s --check-prefix=HWASAN
// RUN: %{cc} -O2 -fsanitize=type | FileCheck %s --check-prefix=TYSAN
//
// RESOLVER:   {{^}}_Z6clonedv.resolver:
// RESOLVER-NOT: .cfi_endproc
// RESOLVER:   movq %rsp, %rbp
// AWAIT:      {{^(\.L)?}}_Z4pumpv.__await_suspend_wrapper__init:
// AWAIT-NOT:  .cfi_endproc
// AWAIT:      movq %rsp, %rbp
// RESUME:     {{^}}_Z4pumpv.resume:
// RESUME-NOT: .cfi_endproc
// RESUME:     movq %rsp, %rbp
// HWASAN:     {{^}}__hwasan_personality_thunk{{.*}}:
// HWASAN-NOT: .cfi_endproc
// HWASAN:     movq %rsp, %rbp
// TYSAN:      {{^}}__tysan_set_globals_types:
// TYSAN-NOT:  .cfi_endproc
// TYSAN:      movq %rsp, %rbp

int counter;
void use(int *);

__attribute__((target_clones("sse4.2", "default"))) void cloned() {
  int local = counter;
  use(&local);
}

#if __cplusplus >= 202002L
#include <coroutine>

struct Pump {
  struct promise_type {
    Pump get_return_object() { return {this}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void unhandled_exception() {}
    void return_void() {}
  };
  promise_type *Promise;
};

Pump pump() {
  use(&counter);
  co_return;
}
#endif
