// Stands between the kernel and two kinds of the program's signal handlers:
// those on a small signal stack (see Clocks.h), and those for a crash (see
// Parking.h). The stand-ins for sigaction and signal call these.
#ifndef FPCHAIN_RUNTIME_PROFILE_WRAPPERS_H
#define FPCHAIN_RUNTIME_PROFILE_WRAPPERS_H

#include "Sampler.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// The program has a small signal stack. Wraps each handler with SA_ONSTACK,
/// now and from now on.
void shieldSmallStacks();

/// Changes an action that is about to be installed. Doing so twice is harmless.
void wrapAction(int Signal, struct sigaction *Action);
/// Changes an installed action back to what the program asked for.
void unwrapAction(struct sigaction *Action);

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
