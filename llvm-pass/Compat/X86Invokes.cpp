// Instruction selection marks a function for an error once it has seen an
// invoke whose convention destroys the frame register, and a plugin cannot take
// the mark back. So such an invoke goes through selection as a plain call
// behind an invoke of a placeholder, whose unwind edge it then takes over.
//
//   A: invoke @f() to N unwind P        A: invoke @placeholder() to B unwind P
//                                 <=>   B: call @f(); br N
#include "Compat/Compat.h"
#include "X86/ISA.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace fpchain;

static constexpr StringLiteral PlaceholderName = "fpchain.invoke";

void compat::splitInvokes(Function &F, const fpchain::Target &T) {
  if (!inLLVM(21, 22))
    return;
  SmallVector<InvokeInst *> Invokes;
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()))
      if (!Invoke->getIntrinsicID() && !Invoke->hasDeoptState() &&
          T.changesConventionOf(*Invoke))
        Invokes.push_back(Invoke);

  for (InvokeInst *Invoke : Invokes) {
    LLVMContext &Context = F.getContext();
    BasicBlock *Head = Invoke->getParent();
    BasicBlock *Next = Invoke->getNormalDest();
    BasicBlock *Body = BasicBlock::Create(Context, "", &F, Head->getNextNode());
    CallInst *Call = createCallMatchingInvoke(Invoke);
    Call->insertInto(Body, Body->end());
    BranchInst::Create(Next, Body);
    Next->replacePhiUsesWith(Head, Body);
    FunctionCallee Placeholder = F.getParent()->getOrInsertFunction(
        PlaceholderName, Type::getVoidTy(Context));
    // So that the call needs no table, and is found by its operand.
    cast<Function>(Placeholder.getCallee())->setDSOLocal(true);
    InvokeInst::Create(Placeholder, Body, Invoke->getUnwindDest(), {}, "", Head)
        ->setDebugLoc(Invoke->getDebugLoc());
    Invoke->replaceAllUsesWith(Call);
    Invoke->eraseFromParent();
  }
}

static bool invokesPlaceholder(const MachineBasicBlock &MBB) {
  const BasicBlock *BB = MBB.getBasicBlock();
  const auto *Invoke = BB ? dyn_cast<InvokeInst>(BB->getTerminator()) : nullptr;
  return Invoke && Invoke->getCalledOperand()->getName() == PlaceholderName &&
         MBB.hasEHPadSuccessor();
}

/// Selection may have expanded an argument into a diamond, so the call is in
/// the last block that came from \p Body.
static MachineBasicBlock &lastPartOf(MachineBasicBlock &Body) {
  MachineBasicBlock *Last = &Body;
  while (Last->getNextNode() &&
         Last->getNextNode()->getBasicBlock() == Body.getBasicBlock())
    Last = Last->getNextNode();
  return *Last;
}

static void rejoin(MachineBasicBlock &Head, const x86::ISA &I) {
  MachineFunction &MF = *Head.getParent();
  auto IsPad = [](const MachineBasicBlock *MBB) { return MBB->isEHPad(); };
  MachineBasicBlock *Pad = *find_if(Head.successors(), IsPad);
  MachineBasicBlock &Body = lastPartOf(**find_if_not(Head.successors(), IsPad));
  auto IsLabel = [](const MachineInstr &MI) { return MI.isEHLabel(); };
  auto End = std::find_if(Head.rbegin(), Head.rend(), IsLabel);
  auto Begin = std::find_if(std::next(End), Head.rend(), IsLabel);
  MachineInstr &BeginLabel = *Begin, &EndLabel = *End;

  // What the call sequence put in virtual registers may be used later.
  for (MachineInstr &MI : make_early_inc_range(make_range(
           std::next(BeginLabel.getIterator()), EndLabel.getIterator())))
    if (none_of(MI.all_defs(), [](const MachineOperand &MO) {
          return MO.getReg().isVirtual();
        })) {
      if (MI.shouldUpdateAdditionalCallInfo())
        MF.eraseAdditionalCallInfo(&MI);
      MI.eraseFromParent();
    }
  Body.splice(Body.getFirstNonPHI(), &Head, BeginLabel);
  Body.splice(Body.getFirstTerminator(), &Head, EndLabel);
  Pad->replacePhiUsesWith(&Head, &Body);
  Body.copySuccessor(&Head, find(Head.successors(), Pad));
  if (Body.hasSuccessorProbabilities())
    Body.normalizeSuccProbs();
  Head.removeSuccessor(Pad, /*NormalizeSuccProbs=*/true);

  // Stock LLVM saves the base pointer around calls, but not around invokes.
  MCRegister Base = registerNamed(I.TM, I.Is64Bit ? "RBX" : "ESI");
  if (MF.getRegInfo().isReserved(Base))
    for (const MachineInstr &MI : Body)
      if (MI.isCall() &&
          MI.modifiesRegister(Base, MF.getSubtarget().getRegisterInfo()))
        refuse(MI, "needs " + StringRef(I.Is64Bit ? "rbx" : "esi") +
                       " for a realigned frame of varying size, but invokes a "
                       "function that destroys it");
}

void compat::rejoinInvokes(MachineFunction &MF, const x86::ISA &I) {
  if (!MF.getFunction().hasPersonalityFn())
    return;
  SmallVector<MachineBasicBlock *> Heads;
  for (MachineBasicBlock &MBB : MF)
    if (invokesPlaceholder(MBB))
      Heads.push_back(&MBB);
  for (MachineBasicBlock *Head : Heads)
    rejoin(*Head, I);
}
