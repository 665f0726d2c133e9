// Which blocks need which piece of a frame that has been removed.
#ifndef FPCHAIN_OPT_NEEDS_H
#define FPCHAIN_OPT_NEEDS_H

#include "Opt/Flow.h"
#include "Opt/Registers.h"

namespace fpchain::opt {

/// The blocks that call, and those in which a local may hold a value.
Blocks needAllocation(const llvm::MachineFunction &MF, const Flow &Graph,
                      const Registers &Regs);

/// The general registers that \p MBB names or clobbers, or that are live in it.
RegisterSet registersBusyIn(const llvm::MachineBasicBlock &MBB,
                            const Registers &Regs);

RegisterSet liveInto(const llvm::MachineBasicBlock &MBB, const Registers &Regs);

} // namespace fpchain::opt

#endif
