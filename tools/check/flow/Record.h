// The contract of fpchain/abi.h, as a test of one abstract state.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_RECORD_H
#define FPCHAIN_TOOLS_CHECK_FLOW_RECORD_H

#include "check/Finding.h"
#include "check/flow/Machine.h"

namespace fpchain::check {

/// What keeps the frame register off the chain, if anything. It is on it if it
/// has the caller's value, or points at a whole record that leads there.
/// WasLinked tells that it has not changed since it was on the chain.
std::optional<Problem> judgeFrame(const Machine &, const State &,
                                  bool WasLinked);

/// Whether a call now would push the one word that the record lacks.
bool callCompletesRecord(const Machine &, const State &);

/// Says in words what judgeFrame found.
std::string explainFrame(const Machine &, const State &, Problem);

/// Whether the frame register was reloaded from the word where the caller's
/// value is saved, given that Link was reloaded from where the return address
/// is. This places the two loads when sp itself is not known.
bool reloadedWithReturnAddress(const Machine &, const State &, Value Link);

} // namespace fpchain::check

#endif
