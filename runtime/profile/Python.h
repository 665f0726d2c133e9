// Python's frames in the sampler's stacks. A handler that meets a place in
// Python code for the first time queues its name, while that is sure to exist.
#ifndef FPCHAIN_RUNTIME_PROFILE_PYTHON_H
#define FPCHAIN_RUNTIME_PROFILE_PYTHON_H

#include "Threads.h"
#include "fpchain/walk.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Called once, before any sample. It warns of a Python that it cannot read.
void findPython();

/// As fpchain_walk, into the thread's arrays.
fpchain_walk_result walkWithPython(Thread &T, const void *Context);

// The rest is for the writer.

/// Takes a Sample with IsName.
void writePythonName(Sample &S);
/// For a new file.
void forgetPythonNames();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
