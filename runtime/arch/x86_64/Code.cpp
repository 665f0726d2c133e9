// Code of x86-64 that is known by its bytes.
#include "arch/x86_64/Arch.h"
#include "unwind/Landmark.h"

namespace fpchain::unwind::x86 {

const Landmark Landmarks64[] = {
    // mov $SYS_rt_sigreturn, %rax; syscall
    {"48 c7 c0 0f 00 00 00 0f 05", 0, 7, Landmark::SignalReturn},
    {"b8 0f 00 00 00 0f 05", 0, 5, Landmark::SignalReturn},
    // makecontext: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
    {"48 89 dc 48 8b 3c 24 48 85 ff", 0, 25, Landmark::FiberStart},
    // Boost.Context: push %rbp; jmp *%rbx; xor %rdi, %rdi; call _exit
    {"55 ff e3 48 31 ff e8", 0, 3, Landmark::FiberStart},
    // musl's clone: xor %ebp, %ebp; pop %rdi; call *%r9
    {"31 ed 5f 41 ff d1", 0, 6, Landmark::ThreadStart},
    {}};

} // namespace fpchain::unwind::x86
