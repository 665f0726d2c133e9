// Writes the perf.data file of PerfData.h. All of it runs on the writer.
#ifndef FPCHAIN_RUNTIME_PROFILE_OUTPUT_H
#define FPCHAIN_RUNTIME_PROFILE_OUTPUT_H

#include "Sampler.h"
#include "formats/PerfEncoder.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

enum class OpenMode {
  Replace,
  /// Appends if this process wrote the file, before an exec for instance.
  Continue
};

/// Which files of other processes are not to be replaced. Process ids repeat,
/// as each pid namespace has a process 1.
enum class Spared { None, OfThisRun, OfThisBoot };

/// Returns an errno value. If the file is spared, or another process is writing
/// it, this adds .PID to the name, and then .PID.2 and so on.
int openOutput(Path &Name, OpenMode Mode, Spared Spare);
bool isOutputOpen();
void closeOutput();
/// In the child of a fork, which does not have the file descriptor.
void forgetOutput();

using perfdata::Mapping;

void writeMapping(const Mapping &M);
/// Keeps the file within its limit of growth.
void writeSample(Sample &S);
void writeDropped(uint64_t Samples);

/// Makes all records so far readable. Returns the errno value of the first
/// write that failed, after which the file is left as it is.
int flushOutput();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
