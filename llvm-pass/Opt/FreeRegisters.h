// Frees callee-saved registers on the paths that make no call.
#ifndef FPCHAIN_OPT_FREEREGISTERS_H
#define FPCHAIN_OPT_FREEREGISTERS_H

#include "Opt/Flow.h"
#include "Opt/Registers.h"

namespace fpchain::opt {

/// Takes \p Reg out of use outside \p Region, if that saves more than its
/// copies cost. The blocks that it makes join the region.
bool freeRegister(llvm::MachineFunction &MF, Flow &Graph, Blocks &Region,
                  llvm::MCRegister Reg, double SaveCost, const Registers &Regs);

} // namespace fpchain::opt

#endif
