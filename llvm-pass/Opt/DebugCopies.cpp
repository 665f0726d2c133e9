#include "Opt/DebugInfo.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

/// Tail merging may have left the last instructions of two copies in common.
static bool leadsOut(const MachineBasicBlock &MBB) {
  const MachineBasicBlock *Next = MBB.getSingleSuccessor();
  return MBB.isReturnBlock() || (Next && Next->isReturnBlock());
}

/// Whether at most one of the two runs in a call of the function.
static bool areAlternatives(const MachineBasicBlock &A,
                            const MachineBasicBlock &B) {
  return &A != &B && leadsOut(A) && leadsOut(B) && !A.isSuccessor(&B) &&
         !B.isSuccessor(&A);
}

/// Opens a lexical block at \p MI, inside its present scope. LLVM drops a block
/// that has no variable, and gdb one in which nothing has a name. With a
/// nameless variable and a label both keep it, and `info locals` shows neither.
static DILocalScope *openBlockAt(MachineInstr &MI) {
  const DILocation *Loc = MI.getDebugLoc();
  LLVMContext &Context = Loc->getContext();
  DIFile *File = Loc->getFile();
  auto *Block = DILexicalBlock::getDistinct(Context, Loc->getScope(), File,
                                            Loc->getLine(), Loc->getColumn());
  DebugLoc Inside = DILocation::get(Context, 0, 0, Block, Loc->getInlinedAt());
  DIType *Void =
      DIBasicType::get(Context, dwarf::DW_TAG_unspecified_type, "void");
  const TargetInstrInfo &TII = *MI.getMF()->getSubtarget().getInstrInfo();
  BuildMI(*MI.getParent(), MI, Inside, TII.get(TargetOpcode::DBG_VALUE),
          /*IsIndirect=*/false, MachineOperand::CreateImm(0),
          DILocalVariable::get(Context, Block, "", File, 0, Void, 0,
                               DINode::FlagArtificial, 0, nullptr),
          DIExpression::get(Context, {}));
  BuildMI(*MI.getParent(), MI, Inside, TII.get(TargetOpcode::DBG_LABEL))
      .addMetadata(DILabel::get(Context, Block, "__fpchain_copy", File, 0, 0,
                                /*IsArtificial=*/true, std::nullopt));
  return Block;
}

void fpchain::opt::separateCopies(MachineFunction &MF) {
  using Scope = std::pair<const DILocalScope *, const DILocation *>;
  // gdb takes the lowest address that a line has in a scope.
  DenseMap<std::pair<Scope, unsigned>, const MachineBasicBlock *> FirstIn;
  for (MachineBasicBlock &MBB : MF) {
    SmallDenseMap<Scope, DILocalScope *> Opened;
    for (MachineInstr &MI : MBB) {
      const DILocation *Loc = MI.getDebugLoc();
      if (MI.isMetaInstruction() || !Loc || !Loc->getLine())
        continue;
      Scope Old(Loc->getScope(), Loc->getInlinedAt());
      const MachineBasicBlock *First =
          FirstIn.try_emplace({Old, Loc->getLine()}, &MBB).first->second;
      if (!areAlternatives(*First, MBB))
        continue;
      DILocalScope *&New = Opened[Old];
      if (!New)
        New = openBlockAt(MI);
      MI.setDebugLoc(DILocation::get(Loc->getContext(), Loc->getLine(),
                                     Loc->getColumn(), New, Loc->getInlinedAt(),
                                     Loc->isImplicitCode(), Loc->getAtomGroup(),
                                     Loc->getAtomRank()));
    }
  }
}
