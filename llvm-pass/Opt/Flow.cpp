#include "Opt/Flow.h"
#include "Opt/MinCut.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain::opt;

// Costs are in instructions run for each call of the function.
/// Away from the other parts of the frame, a push or leave cannot be shared.
static constexpr double ApartCost = 0.2;
/// A block on a critical edge may need a jump.
static constexpr double JumpCost = 0.4;

static constexpr unsigned ShortReturnInstructions = 4;

bool Blocks::insert(const MachineBasicBlock &MBB) {
  if (contains(MBB))
    return false;
  Bits.resize(MBB.getParent()->getNumBlockIDs());
  Bits.set(MBB.getNumber());
  return true;
}

unsigned Blocks::distance(const Blocks &Other) const {
  BitVector Difference = Bits;
  Difference ^= Other.Bits;
  return Difference.count();
}

/// At -Os this is as low as keeps the code smaller than with LLVM's frames. At
/// -Oz no speed is worth a second copy.
static double sizeCostIn(const Function &F) {
  if (F.hasMinSize())
    return 100;
  return F.hasOptSize() ? 0.1 : 0.04;
}

Flow::Flow(MachineFunction &MF)
    : MF(MF), SizeCost(sizeCostIn(MF.getFunction())) {}

Blocks Flow::everything() const {
  Blocks All;
  for (const MachineBasicBlock &MBB : MF)
    All.insert(MBB);
  return All;
}

static Blocks spread(const MachineFunction &MF, Blocks Set, bool Forwards) {
  SmallVector<const MachineBasicBlock *, 32> Work;
  for (const MachineBasicBlock &MBB : MF)
    if (Set.contains(MBB))
      Work.push_back(&MBB);
  while (!Work.empty()) {
    const MachineBasicBlock *MBB = Work.pop_back_val();
    for (const MachineBasicBlock *Next :
         Forwards ? MBB->successors() : MBB->predecessors())
      if (Set.insert(*Next))
        Work.push_back(Next);
  }
  return Set;
}

Blocks Flow::reachableFrom(const Blocks &From) const {
  return spread(MF, From, /*Forwards=*/true);
}

Blocks Flow::between(const Blocks &Ends) const {
  Blocks Result = reachableFrom(Ends);
  Result.intersect(spread(MF, Ends, /*Forwards=*/false));
  return Result;
}

Blocks Flow::inCycles() const {
  Blocks Result;
  for (auto Component = scc_begin(&MF); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      for (const MachineBasicBlock *MBB : *Component)
        Result.insert(*MBB);
  return Result;
}

double Flow::frequency(const MachineBasicBlock &MBB) {
  // Most functions never ask, so this is not left to the pass manager.
  if (Frequencies.empty()) {
    MachineDominatorTree Dominators(MF);
    MachineLoopInfo Loops(Dominators);
    MachineBranchProbabilityInfo Probabilities;
    MachineBlockFrequencyInfo Info(MF, Probabilities, Loops);
    Frequencies.resize(MF.getNumBlockIDs());
    for (const MachineBasicBlock &Each : MF)
      Frequencies[Each.getNumber()] =
          Info.getBlockFreqRelativeToEntryBlock(&Each);
  }
  return Frequencies[MBB.getNumber()];
}

double Flow::frequency(Edge E) {
  auto [From, To] = E;
  BranchProbability Taken =
      From->getSuccProbability(find(From->successors(), To));
  return frequency(*From) * Taken.getNumerator() / Taken.getDenominator();
}

double Flow::entries(const Blocks &Region) {
  if (Region.contains(MF.front()))
    return 1;
  double Sum = 0;
  for (Edge E : boundary(Region))
    if (Region.contains(*E.second))
      Sum += frequency(E);
  return Sum;
}

bool Flow::isShortReturn(const MachineBasicBlock &MBB) {
  if (!MBB.isReturnBlock())
    return false;
  bool ForSize = MBB.getParent()->getFunction().hasOptSize();
  unsigned Count = 0, Limit = ForSize ? 1 : ShortReturnInstructions;
  for (const MachineInstr &MI : MBB) {
    Count += !MI.isMetaInstruction();
    if (Count > Limit || MI.isNotDuplicable() || MI.isConvergent() ||
        MI.isInlineAsm() || (MI.isCall() && !MI.isReturn()))
      return false;
  }
  return true;
}

static bool endsInIndirectJump(const MachineBasicBlock *MBB) {
  return any_of(MBB->terminators(),
                [](const MachineInstr &MI) { return MI.isIndirectBranch(); });
}

bool Flow::canTakeCode(Edge E) const {
  auto [From, To] = E;
  if (From == To || To->isEHPad() || To->isInlineAsmBrIndirectTarget())
    return false;
  if (!endsInIndirectJump(From))
    return From->canSplitCriticalEdge(To);
  // Which table a jump reads is no longer known, so all are rewritten.
  return MF.getJumpTableInfo() && !To->hasAddressTaken() &&
         From->getFirstTerminator()->isIndirectBranch() &&
         count_if(To->predecessors(), endsInIndirectJump) == 1;
}

MachineBasicBlock &Flow::blockOn(Edge E) {
  auto [From, To] = E;
  if (EdgeBlocks.contains(*From))
    return *From;
  if (EdgeBlocks.contains(*To))
    return *To;

  assert(canTakeCode(E) && "a region ends on an edge that cannot be split");
  double Frequency = frequency(E);
  MachineBasicBlock *New;
  if (endsInIndirectJump(From)) {
    New = MF.CreateMachineBasicBlock();
    MF.insert(std::next(From->getIterator()), New);
    MF.getJumpTableInfo()->ReplaceMBBInJumpTables(To, New);
    From->replaceSuccessor(To, New);
    New->addSuccessor(To, BranchProbability::getOne());
    MF.getSubtarget().getInstrInfo()->insertUnconditionalBranch(*New, To, {});
    for (const auto &LiveIn : To->liveins())
      New->addLiveIn(LiveIn);
  } else {
    New = From->SplitCriticalEdge(
        To, MachineBasicBlock::SplitCriticalEdgeAnalyses{}, nullptr, nullptr);
  }
  assert(New && "LLVM went back on canSplitCriticalEdge");
  EdgeBlocks.insert(*New);
  Frequencies.resize(MF.getNumBlockIDs());
  Frequencies[New->getNumber()] = Frequency;
  return *New;
}

double Flow::costOf(Edge E) {
  auto [From, To] = E;
  if (Boundaries.contains(E) || EdgeBlocks.contains(*From) ||
      EdgeBlocks.contains(*To))
    return frequency(E) + SizeCost;
  bool Jumps =
      From->succ_size() > 1 && To->pred_size() > 1 && !isShortReturn(*To);
  return frequency(E) * (1 + ApartCost + (Jumps ? JumpCost : 0)) + 2 * SizeCost;
}

/// Adds each block from which every way leads into \p Region, so that an edge
/// into it always leaves a real fork. Otherwise tail duplication could put a
/// restore and a later save of one register into one block, which LLVM's
/// CFIInstrInserter would take for a block that leaves it restored.
void Flow::absorbForks(Blocks &Region) const {
  auto Inside = [&](const MachineBasicBlock *MBB) {
    return Region.contains(*MBB);
  };
  SmallVector<MachineBasicBlock *, 32> Work(make_pointer_range(MF));
  while (!Work.empty()) {
    MachineBasicBlock *MBB = Work.pop_back_val();
    if (Inside(MBB))
      continue;
    bool Absorbed = !MBB->succ_empty() && all_of(MBB->successors(), Inside);
    for (MachineBasicBlock *To : MBB->successors())
      Absorbed = Absorbed || (Inside(To) && !canTakeCode({MBB, To}));
    for (MachineBasicBlock *From : MBB->predecessors())
      Absorbed = Absorbed || (Inside(From) && !canTakeCode({From, MBB}));
    if (!Absorbed)
      continue;
    Region.insert(*MBB);
    append_range(Work, MBB->successors());
    append_range(Work, MBB->predecessors());
  }
}

Blocks Flow::cheapestRegion(const Blocks &Need) {
  if (Need.empty())
    return Need;
  if (Need.contains(MF.front()))
    return everything();

  // The caller is one node, and the blocks in need are another.
  unsigned Caller = MF.getNumBlockIDs(), Needed = Caller + 1;
  auto NodeOf = [&](const MachineBasicBlock &MBB) {
    return Need.contains(MBB) ? Needed : unsigned(MBB.getNumber());
  };
  auto Weight = [](double Cost) { return int64_t(std::min(Cost, 1e6) * 4096); };
  MinCut Graph(Needed + 1);
  Graph.connect(Caller, NodeOf(MF.front()), Weight(1 + SizeCost));
  for (MachineBasicBlock &From : MF) {
    if (From.isReturnBlock())
      Graph.connect(Caller, NodeOf(From), Weight(frequency(From) + SizeCost));
    for (MachineBasicBlock *To : From.successors())
      if (NodeOf(From) != NodeOf(*To))
        Graph.connect(NodeOf(From), NodeOf(*To),
                      canTakeCode({&From, To}) ? Weight(costOf({&From, To}))
                                               : MinCut::Uncuttable);
  }
  std::optional<BitVector> Outside = Graph.sourceSide(Caller, Needed);
  if (!Outside)
    return everything();

  Blocks Region;
  for (const MachineBasicBlock &MBB : MF)
    if (!Outside->test(NodeOf(MBB)))
      Region.insert(MBB);
  absorbForks(Region);
  if (Region.contains(MF.front()))
    return everything();
  Boundaries.insert_range(boundary(Region));
  return Region;
}

SmallVector<Edge> Flow::boundary(const Blocks &Region) const {
  SmallVector<Edge> Edges;
  for (MachineBasicBlock &From : MF)
    for (MachineBasicBlock *To : From.successors())
      if (Region.contains(From) != Region.contains(*To))
        Edges.emplace_back(&From, To);
  return Edges;
}
