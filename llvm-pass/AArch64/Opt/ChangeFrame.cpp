// Builds and takes down the pieces of a frame in the fewest instructions.
#include "AArch64/Opt/Frame.h"
#include "Frame/Analysis.h"

using namespace llvm;
using namespace fpchain::aarch64;
using fpchain::opt::Pieces;
using fpchain::opt::RegisterSet;

void Frame::change(MachineBasicBlock &MBB, MachineBasicBlock::iterator Before,
                   Pieces From, Pieces To) {
  assert((To.Linked || !To.Saved) && "slots are addressed from x29");
  MachineInstr::MIFlag Flag = MachineInstr::FrameSetup;
  auto Emit = [&](unsigned Opcode) {
    MachineInstrBuilder MIB = A64.build(MBB, Before, Opcode).setMIFlag(Flag);
    // A debugger takes the first instruction with a line for the body's.
    if (Flag == MachineInstr::FrameSetup)
      MIB->setDebugLoc(DebugLoc());
    return MIB;
  };
  auto Move = [&](MCRegister Into, MCRegister Source) {
    Emit(A64.Add).addDef(Into).addReg(Source).addImm(0).addImm(0);
  };
  auto Transfer = [&](RegisterSet Due, unsigned Single, unsigned Pair,
                      auto State) {
    for (size_t I = 0; I < Saved.size(); ++I) {
      if (!(Due & A64.setOf(Saved[I])))
        continue;
      bool Pairs = I + 1 < Saved.size() && (Due & A64.setOf(Saved[I + 1])) &&
                   Slots[I] - Slots[I + 1] == SlotBytes;
      MachineInstrBuilder MIB = Emit(Pairs ? Pair : Single);
      if (Pairs)
        MIB.addReg(Saved[I + 1], State);
      MIB.addReg(Saved[I], State);
      I += Pairs;
      MIB.addReg(A64.FP).addImm(Slots[I] / SlotBytes);
    }
  };

  if (To.Linked && !From.Linked) {
    if (IsSigned)
      Emit(A64.Sign);
    Emit(A64.PushPair)
        .addDef(A64.SP)
        .addReg(A64.FP)
        .addReg(A64.LR, RegState::Kill)
        .addReg(A64.SP)
        .addImm(-LinkBytes / SlotBytes);
    Move(A64.FP, A64.SP);
    // Or the scheduler might delay the link.
    addCFI(MBB, Before, barrierDirective());
  }
  Transfer(To.Saved & ~From.Saved, A64.Store, A64.StorePair, RegState::Kill);
  if (To.Allocated && !From.Allocated)
    for (int Shift : {12, 0})
      if (int64_t Part = LocalBytes >> Shift & 0xfff)
        Emit(A64.Sub).addDef(A64.SP).addReg(A64.SP).addImm(Part).addImm(Shift);

  Flag = MachineInstr::FrameDestroy;
  Transfer(From.Saved & ~To.Saved, A64.Load, A64.LoadPair, RegState::Define);
  if (From.Allocated && !To.Allocated && LocalBytes)
    Move(A64.SP, A64.FP);
  if (From.Linked && !To.Linked) {
    Emit(A64.PopPair)
        .addDef(A64.SP)
        .addDef(A64.FP)
        .addDef(A64.LR)
        .addReg(A64.SP)
        .addImm(LinkBytes / SlotBytes);
    if (IsSigned)
      Emit(A64.Authenticate);
  }
}
