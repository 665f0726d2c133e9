// --off-cpu: the time that threads wait, by stack.
//
// SWITCH records give each wait's start and end. With privileges, a sample at
// the switch gives its stack. Otherwise we look at a thread while it sleeps,
// and keep what we read only if the records then show that it did not wake
// meanwhile. /proc gives sp and the pc, but not the frame register. A walk that
// needs more uses a ReturnTrap. Where there are none, or the recording ends
// first, it uses a PausedCall.
#ifndef FPCHAIN_TOOLS_RECORD_OFFCPU_OFFCPU_H
#define FPCHAIN_TOOLS_RECORD_OFFCPU_OFFCPU_H

#include "record/Engine.h"

namespace fpchain::record {

/// Unless it is negative, Program is the bpf engine's walker for switches.
std::unique_ptr<Engine> makeOffCpuEngine(Session &S, int Program);

} // namespace fpchain::record

#endif
