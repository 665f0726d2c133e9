#include "X86/Opt/Machine.h"
#include "Names.h"

#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain::x86;

Machine::Machine(const TargetMachine &TM)
    : ISA(TM), Registers(*TM.getMCRegisterInfo()),
      Load(opcodeNamed(TM, "MOV64rm")), Store(opcodeNamed(TM, "MOV64mr")),
      Flags(registerNamed(TM, "EFLAGS")) {
  auto Enter = [&](StringRef Name) {
    MCRegister Reg = registerNamed(TM, Name);
    return enter(Reg, *find_if(MRI.subregs(Reg), [&](MCPhysReg Part) {
                   return range_size(MRI.superregs(Part)) == 1;
                 }));
  };
  for (StringRef Name :
       {"RAX", "RCX", "RDX", "RSI", "RDI", "R8", "R9", "R10", "R11"})
    Scratch.push_back(Enter(Name));
  for (StringRef Name : {"RBX", "R12", "R13", "R14", "R15"})
    CalleeSaved.push_back(Enter(Name));
  Rax = Scratch.front();
  FramePointer = setOf(Enter("RBP"));
  StackPointer = setOf(Enter("RSP"));
  // No instruction can name one of these together with sil or r8b.
  for (StringRef Name : {"AH", "BH", "CH", "DH"})
    Awkward.push_back(registerNamed(TM, Name));
}
