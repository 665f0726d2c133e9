// Writes the perf.data file of PerfData.h. All of it runs on the writer.
#ifndef FPCHAIN_RUNTIME_PROFILE_OUTPUT_H
#define FPCHAIN_RUNTIME_PROFILE_OUTPUT_H

#include "BuildId.h"
#include "Sampler.h"
#include "formats/PerfEncoder.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

enum class OpenMode {
  Replace,
  /// Appends if this process wrote the file, before an exec for instance.
  Continue
};

/// Returns an errno value. If another process is writing the file, it adds
/// .PID to the name.
int openOutput(Path &Name, OpenMode Mode);
bool isOutputOpen();
void closeOutput();
/// In the child of a fork, which does not have the file descriptor.
void forgetOutput();

using perfdata::Mapping;

void writeMapping(const Mapping &M);
void writeSample(Sample &S);
void writeDropped(uint64_t Samples);

/// Makes all records so far readable. Returns the errno value of the first
/// write that failed, after which the file is left as it is.
int flushOutput();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
