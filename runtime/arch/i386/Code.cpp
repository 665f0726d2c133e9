// Code of i386 that is known by its bytes.
#include "arch/i386/Arch.h"
#include "unwind/Landmark.h"

namespace fpchain::unwind::x86 {

const Landmark Landmarks32[] = {
    // mov $SYS_rt_sigreturn, %eax; int $0x80. Three arguments and a siginfo_t
    // lie below the context.
    {"b8 ad 00 00 00 cd 80", 0, 5, Rule::SignalReturn, 12 + 128},
    // pop %eax; mov $SYS_sigreturn, %eax; int $0x80. There is only an mcontext.
    {"58 b8 77 00 00 00 cd 80", 0, 0, Rule::SignalReturn, 4 - 20},
    {"b8 77 00 00 00 cd 80", 0, 5, Rule::SignalReturn, -20},
    // makecontext: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp)
    {"8d 24 9c 83 3c 24 00", 0, 30, Rule::FiberStart},
    // The same after endbr32
    {"f3 0f 1e fb 8d 24 9c 83 3c 24 00", 0, 0, Rule::FiberStart},
    // Boost.Context: mov %esi, 4(%esp); push %ebp; jmp *%ebx; call 1f; 1:
    {"89 74 24 04 55 ff e3 e8 00 00 00 00", 0, 7, Rule::FiberStart},
    // glibc's memcpy, between a push and a pop that its table leaves out
    {"50 89 c8 c1 e9 02 83 e0 03 f3 a5 89 c1 f3 a4 58", 1, 15, Rule::Complex},
    {}};

} // namespace fpchain::unwind::x86
