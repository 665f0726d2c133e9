// What the optimizer must know of AArch64 beyond ISA: its general registers.
#ifndef FPCHAIN_AARCH64_OPT_MACHINE_H
#define FPCHAIN_AARCH64_OPT_MACHINE_H

#include "AArch64/ISA.h"
#include "Opt/Registers.h"

namespace fpchain::aarch64 {

class Machine : public ISA, public opt::Registers {
public:
  explicit Machine(const llvm::TargetMachine &TM);

  unsigned Load, Store, LoadPair, StorePair, PopPair, PushPair, Pop, Push, Sign,
      Authenticate;
};

} // namespace fpchain::aarch64

#endif
