// The unwinder, for a tool that learns its target at run time. A 64-bit host
// unwinds every target, and a 32-bit host the 32-bit ones.
#ifndef FPCHAIN_UNWIND_UNWIND_H
#define FPCHAIN_UNWIND_UNWIND_H

#include "unwind/Describe.h"
#include "unwind/Published.h"
#include "unwind/Registers.h"
#include "unwind/Rows.h"
#include "unwind/Trace.h"

namespace fpchain::unwind {

/// Null for a target that this host cannot unwind.
const Machine *machineFor(fpchain_layout Layout);
/// On ARM, the code table chooses among the layouts.
const Machine *machineFor(const Elf &Image);

/// What to ask of perf in sample_regs_user.
uint64_t perfRegisterMask(const Machine &M);
/// Takes a sample's registers, one for each bit of \p Mask. perf leaves out
/// ARM's Thumb bit, so the code at the pc has to suggest it.
Registers registersFromPerf(const Machine &M, AddressSpace &Space,
                            uint64_t Mask, const uint64_t *Values);
/// Takes NT_PRSTATUS as ptrace gives it, or pr_reg of a core file's note.
Registers registersFromStatus(const Machine &M, Bytes GeneralRegisters);

/// Walks from an interrupted instruction. It needs the pc and sp, and ends as
/// unknown code at a frame that needs a register which is not known. \p Links
/// are followed through \p Stack.
fpchain_walk_result walk(const Machine &M, AddressSpace &Space, Memory Stack,
                         const Registers &Start, const Trace &Out,
                         ThreadLinks Links = {});

} // namespace fpchain::unwind

#endif
