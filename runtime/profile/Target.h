// What the sampler needs of its target: arch/*/Sampler.S, and a signal.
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

namespace fpchain::profile {

using namespace base;

/// The sampler's signal is the first of those that libc keeps for itself. A
/// program cannot handle, block or wait for it through libc, and every language
/// runtime already lets it through. glibc uses it to cancel threads, and
/// ignores one that it did not send.
constexpr int SampleSignal = 32;
constexpr unsigned long SampleSignalBit = 1UL << (SampleSignal - 1);

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
