#include "AArch64/Opt/Machine.h"
#include "Names.h"

#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain::aarch64;

Machine::Machine(const TargetMachine &TM)
    : ISA(TM), Registers(*TM.getMCRegisterInfo()),
      Load(opcodeNamed(TM, "LDRXui")), Store(opcodeNamed(TM, "STRXui")),
      LoadPair(opcodeNamed(TM, "LDPXi")), StorePair(opcodeNamed(TM, "STPXi")),
      PopPair(opcodeNamed(TM, "LDPXpost")),
      PushPair(opcodeNamed(TM, "STPXpre")), Pop(opcodeNamed(TM, "LDRXpost")),
      Push(opcodeNamed(TM, "STRXpre")), Sign(opcodeNamed(TM, "PAUTH_PROLOGUE")),
      Authenticate(opcodeNamed(TM, "PAUTH_EPILOGUE")) {
  MCRegister X0 = registerNamed(TM, "X0"), W0 = registerNamed(TM, "W0");
  for (unsigned N : seq(29U)) {
    MCRegister Reg = enter(X0.id() + N, W0.id() + N);
    assert(MRI.getName(Reg) == "X" + std::to_string(N));
    // x16 and x17 are the linker's and the hardenings', and x18 the platform's.
    if (N < 16)
      Scratch.push_back(Reg);
    else if (N > 18)
      CalleeSaved.push_back(Reg);
  }
  FramePointer = setOf(enter(FP, W0.id() + 29));
  LinkRegister = setOf(enter(LR, W0.id() + 30));
  StackPointer = setOf(enter(SP, registerNamed(TM, "WSP")));
}
