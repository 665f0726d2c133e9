// A trap kills a thread that is not traced, so we must know of everyone who
// runs in the memory that has it.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_CLONES_H
#define FPCHAIN_TOOLS_RECORD_PROBE_CLONES_H

#include "process/Tracer.h"

namespace fpchain::record {

/// For a thread that has stopped to tell of a child, with that ptrace event.
bool sharesMemoryWithChild(pid_t Tid, int Event);

/// A clone that began before its caller was traced makes a child that is not.
/// This waits for those to end, and attaches to the threads that they made.
/// Throws a Failure.
void awaitClones(process::Tracer &Tracing, pid_t Pid);

} // namespace fpchain::record

#endif
