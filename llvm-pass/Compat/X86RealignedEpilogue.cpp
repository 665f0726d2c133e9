// A frame that is realigned above its record is described by expressions, which
// go stale in its epilogues:
//
//   mov SLOT(%rbp), %r10; pop ...; pop %rbp; lea -8(%r10), %rsp; ret
#include "Compat/Compat.h"
#include "Frame/Analysis.h"
#include "X86/ISA.h"

using namespace llvm;
using namespace fpchain;

void compat::correctRealignedEpilogue(MachineBasicBlock &MBB,
                                      const x86::ISA &I) {
  if (!inLLVM(21, 22))
    return;
  auto Unlink =
      find_if(MBB, [&](const MachineInstr &MI) { return I.isPopOf(MI, I.FP); });
  if (Unlink == MBB.end())
    return;
  auto Release = next_nodbg(Unlink, MBB.end());
  if (Release == MBB.end() || Release->getOpcode() != I.Lea)
    return;
  const MCRegisterInfo &MRI = *I.TM.getMCRegisterInfo();
  Register Base = Release->getOperand(1 + x86::MemBase).getReg();
  auto Reloaded = Unlink;
  while (Reloaded != MBB.begin() &&
         !std::prev(Reloaded)->definesRegister(Base, nullptr))
    --Reloaded;

  addCFI(MBB, Reloaded, MCCFIInstruction::createRememberState(nullptr));
  addCFI(
      MBB, Reloaded,
      MCCFIInstruction::cfiDefCfa(nullptr, MRI.getDwarfRegNum(Base, true), 0));
  for (auto MI = Reloaded; MI != Release; ++MI)
    if (MI->getOpcode() == I.Pop)
      addCFI(
          MBB, std::next(MI),
          MCCFIInstruction::createRestore(
              nullptr, MRI.getDwarfRegNum(MI->getOperand(0).getReg(), true)));
  if (MachineBasicBlock *Next = MBB.getNextNode();
      Next && !Next->isBeginSection())
    addCFI(*Next,
           find_if_not(
               *Next,
               [](const MachineInstr &MI) { return MI.isCFIInstruction(); }),
           MCCFIInstruction::createRestoreState(nullptr));
}
