// The `signal` engine: runs a program with the sampler of -p preloaded, and
// says what it wrote. The recorder includes this, so it names nothing of
// LLVM's.
#ifndef FPCHAIN_TOOLS_RECORD_SIGNAL_LAUNCH_H
#define FPCHAIN_TOOLS_RECORD_SIGNAL_LAUNCH_H

#include <string>
#include <vector>

namespace fpchain::record {

/// As a shell has them.
constexpr int ExitCannotRun = 126, ExitNotFound = 127;

/// Why the sampler cannot get into the program at Path. Empty if it can.
std::string whyNoSampler(const std::string &Path);

/// Runs Command, whose program is at Path, and returns its exit status or dies
/// by its signal. Pattern is a value for FPCHAIN_OUTPUT.
int runWithSampler(const std::string &Path,
                   const std::vector<const char *> &Command,
                   const std::string &Pattern);

} // namespace fpchain::record

#endif
