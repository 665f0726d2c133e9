#include "X86/Opt/Machine.h"
#include "Names.h"

#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain::x86;

Machine::Machine(const ISA &Base)
    : ISA(Base), Load(opcodeNamed(TM, "MOV64rm")),
      Store(opcodeNamed(TM, "MOV64mr")), Flags(registerNamed(TM, "EFLAGS")),
      MRI(*TM.getMCRegisterInfo()), Wide(MRI.getNumRegs()) {
  Sets.resize(MRI.getNumRegs());
  unsigned Count = 0;
  auto Enter = [&](StringRef Name) {
    MCRegister Reg = registerNamed(TM, Name);
    for (MCPhysReg Part : MRI.subregs_inclusive(Reg))
      Sets[Part] = 1U << Count;
    ++Count;
    Wide[Reg.id()] = Wide[lowHalfOf(Reg).id()] = true;
    return Reg;
  };
  for (StringRef Name :
       {"RAX", "RCX", "RDX", "RSI", "RDI", "R8", "R9", "R10", "R11"})
    Scratch.push_back(Enter(Name));
  for (StringRef Name : {"RBX", "R12", "R13", "R14", "R15"})
    CalleeSaved.push_back(Enter(Name));
  Rax = Scratch.front();
  FramePointer = setOf(Enter("RBP"));
  StackPointer = setOf(Enter("RSP"));
  for (StringRef Name : {"AH", "BH", "CH", "DH"})
    HighBytes.push_back(registerNamed(TM, Name));
}

bool Machine::isHighByte(MCRegister Reg) const {
  return is_contained(HighBytes, Reg);
}

MCRegister Machine::lowHalfOf(MCRegister Reg) const {
  return *find_if(MRI.subregs(Reg), [&](MCPhysReg Part) {
    return range_size(MRI.superregs(Part)) == 1;
  });
}
