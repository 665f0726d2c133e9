// What the sampler needs of its target, most of it from arch/*/Sampler.S.
#ifndef FPCHAIN_RUNTIME_PROFILE_TARGET_H
#define FPCHAIN_RUNTIME_PROFILE_TARGET_H

#include "base/Atomic.h"
#include "base/Proc.h"

#pragma GCC visibility push(hidden)

extern "C" {
long fpchain_clone(long Flags, void *StackTop, void (*NeverReturns)());
void fpchain_call_on_stack(void *Argument, void (*Function)(void *), void *Top);
/// The trampoline for a signal handler, or null if the kernel supplies it.
void *fpchain_signal_return();
/// The version of Linux, as 100 * major + minor, from which a CPU-time timer
/// holds its signal back until the thread leaves the kernel.
extern const int fpchain_quiet_timers_since;
}

// qemu-user 7.2 enters a signal handler on x86 with a misaligned stack.
#if __has_cpp_attribute(gnu::force_align_arg_pointer)
#define FPCHAIN_REALIGN_STACK [[gnu::force_align_arg_pointer]]
#else
#define FPCHAIN_REALIGN_STACK
#endif

namespace fpchain::profile {

using namespace base;

/// A smaller signal stack may have no room for a sample during a handler.
constexpr size_t RoomySignalStackBytes = 32 << 10;

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
