// Which blocks need which piece of a frame that has been removed.
#ifndef FPCHAIN_X86_OPT_NEEDS_H
#define FPCHAIN_X86_OPT_NEEDS_H

#include "X86/Opt/Flow.h"
#include "X86/Opt/Machine.h"

namespace fpchain::x86 {

/// The blocks that call, and those in which a local may hold a value.
Blocks needAllocation(const llvm::MachineFunction &MF, const Flow &Graph,
                      const Machine &X86);

/// The general registers that \p MBB names or clobbers, or that are live in it.
GprSet registersBusyIn(const llvm::MachineBasicBlock &MBB, const Machine &X86);

GprSet liveInto(const llvm::MachineBasicBlock &MBB, const Machine &X86);

} // namespace fpchain::x86

#endif
