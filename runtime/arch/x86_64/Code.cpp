// Code of x86-64 that is known by its bytes.
#include "arch/x86_64/Arch.h"
#include "unwind/Landmark.h"

namespace fpchain::unwind::x86 {

const Landmark Landmarks64[] = {
    // mov $SYS_rt_sigreturn, %rax; syscall
    {"48 c7 c0 0f 00 00 00 0f 05", 0, 7, Rule::SignalReturn},
    {"b8 0f 00 00 00 0f 05", 0, 5, Rule::SignalReturn},
    // makecontext: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
    {"48 89 dc 48 8b 3c 24 48 85 ff", 0, 25, Rule::FiberStart},
    // The same under CET: after endbr64, or with a shadow stack by way of
    // call 1f; jmp __start_context; 1: rdssp %rdi
    {"f3 0f 1e fa 48 89 dc 48 8b 3c 24", 0, 0, Rule::FiberStart},
    {"e8 02 00 00 00 eb ?? f3 48 0f 1e cf", 5, 5, Rule::FiberStart},
    {"e8 05 00 00 00 e9 ?? ?? ?? ?? f3 48 0f 1e cf", 5, 5, Rule::FiberStart},
    // Boost.Context: push %rbp; jmp *%rbx; xor %rdi, %rdi; call _exit
    {"55 ff e3 48 31 ff e8", 0, 3, Rule::FiberStart},
    // Under CET it may call, and endbr64 comes before the xor.
    {"ff ?? f3 0f 1e fa 48 31 ff e8", 0, 2, Rule::FiberStart},
    // musl's clone: xor %ebp, %ebp; pop %rdi; call *%r9
    {"31 ed 5f 41 ff d1", 0, 6, Rule::Outermost},
    // Go's: call *%r12; mov $111, %edi; mov $SYS_exit, %eax
    {"41 ff d4 bf 6f 00 00 00 b8 3c 00 00 00", 0, 3, Rule::Outermost},
    {}};

} // namespace fpchain::unwind::x86
