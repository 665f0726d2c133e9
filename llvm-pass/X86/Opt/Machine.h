// What the optimizer must know of x86-64 beyond ISA: its general registers.
#ifndef FPCHAIN_X86_OPT_MACHINE_H
#define FPCHAIN_X86_OPT_MACHINE_H

#include "Opt/Registers.h"
#include "X86/ISA.h"

namespace fpchain::x86 {

class Machine : public ISA, public opt::Registers {
public:
  explicit Machine(const llvm::TargetMachine &TM);

  unsigned Load, Store;
  llvm::MCRegister Rax, Flags;
};

} // namespace fpchain::x86

#endif
