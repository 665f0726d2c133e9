// A program dies at a trap that nobody serves. So the process that the user
// started only waits, and a child of it, the keeper, does the recording. If the
// first is killed, the keeper detaches as usual. If the keeper is, the first
// undoes what it can from a list that they share.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_KEEPER_H
#define FPCHAIN_TOOLS_RECORD_PROBE_KEEPER_H

#include "record/Child.h"

#include <memory>

namespace fpchain::record {

/// Returns nothing in the keeper. In the first process it waits, and returns
/// the exit status. Throws a Failure.
std::optional<int> forkKeeper(Signals &Incoming, bool HasCommand);
/// Takes the keeper out of reach of a kill by group or by name. A command must
/// have been forked before, so that it keeps the terminal.
void shelterKeeper();
/// Whether the first process has died.
bool isKeeperAlone();

struct RepairEntry;
/// An entry of the list, for as long as this lives.
using Repair = std::unique_ptr<RepairEntry, void (*)(RepairEntry *)>;

Repair repairCode(pid_t Pid, uint64_t Address, std::string_view Trap,
                  std::string_view Original);
/// For a process that our events stop with SIGSTOP.
Repair repairStop(pid_t Pid);

} // namespace fpchain::record

#endif
