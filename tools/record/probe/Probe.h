// The engine of --at, which records a stack at every call of some functions.
// Whatever the kind of probe, it traces the program, so that each new thread
// and library has its probes before it runs. It needs no perf event for that.
//
//   Name, Catalog   find the functions
//   Image           keeps an address space's probes
//   Watch           is a probe as a perf event
//   Traps, Passage  are probes by ptrace
//   Keeper          keeps the program alive if we are killed
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_PROBE_H
#define FPCHAIN_TOOLS_RECORD_PROBE_PROBE_H

#include "record/Engine.h"

namespace fpchain::record {

/// Throws a Failure.
std::unique_ptr<Engine> makeProbeEngine(Session &S);

} // namespace fpchain::record

#endif
