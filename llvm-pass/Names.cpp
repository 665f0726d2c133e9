#include "Names.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/CodeGen/TargetOpcodes.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

[[noreturn]] static void missing(StringRef Kind, StringRef Name) {
  reportFatalUsageError("fpchain: this LLVM has no " + Kind + " named " + Name);
}

unsigned fpchain::opcodeNamed(const TargetMachine &TM, StringRef Name) {
  const MCInstrInfo &MII = *TM.getMCInstrInfo();
  // TableGen numbers a target's pseudo-instructions first, and each kind by
  // name. Scanning all of x86's instead would show in a small file's time.
  auto Opcodes =
      seq<unsigned>(TargetOpcode::GENERIC_OP_END + 1, MII.getNumOpcodes());
  for (bool Real : {true, false}) {
    auto Found = partition_point(Opcodes, [&](unsigned Opcode) {
      return std::pair(!MII.get(Opcode).isPseudo(), MII.getName(Opcode)) <
             std::pair(Real, Name);
    });
    if (Found != Opcodes.end() && MII.getName(*Found) == Name)
      return *Found;
  }
  for (unsigned Opcode : seq(MII.getNumOpcodes()))
    if (MII.getName(Opcode) == Name)
      return Opcode;
  missing("instruction", Name);
}

MCRegister fpchain::registerNamed(const TargetMachine &TM, StringRef Name) {
  const MCRegisterInfo &MRI = *TM.getMCRegisterInfo();
  for (unsigned Reg : seq(1U, MRI.getNumRegs()))
    if (Name == MRI.getName(Reg))
      return Reg;
  missing("register", Name);
}

const TargetRegisterClass *
fpchain::registerClassNamed(const TargetRegisterInfo &TRI, StringRef Name) {
  for (const TargetRegisterClass *Class : TRI.regclasses())
    if (Name == TRI.getRegClassName(Class))
      return Class;
  missing("register class", Name);
}

const void *fpchain::passNamed(StringRef Name) {
  if (const PassInfo *Info = Pass::lookupPassInfo(Name))
    return Info->getTypeInfo();
  missing("pass", Name);
}
