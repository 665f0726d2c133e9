// Where in a function to switch something on and off.
//
// Saving a register or allocating the frame costs an instruction on each edge
// that enters or leaves the region of blocks in which it holds. The cheapest
// region around the blocks that need it is therefore a minimum cut of the flow
// graph, with each edge weighted by how often it is expected to run.
#ifndef FPCHAIN_OPT_FLOW_H
#define FPCHAIN_OPT_FLOW_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace fpchain::opt {

/// A set of blocks. Blocks that are added to the function later are not in it.
class Blocks {
public:
  bool contains(const llvm::MachineBasicBlock &MBB) const {
    return unsigned(MBB.getNumber()) < Bits.size() && Bits[MBB.getNumber()];
  }
  /// Returns whether \p MBB is new to the set.
  bool insert(const llvm::MachineBasicBlock &MBB);
  void insert(const Blocks &Other) { Bits |= Other.Bits; }
  void intersect(const Blocks &Other) { Bits &= Other.Bits; }
  bool empty() const { return Bits.none(); }
  bool operator==(const Blocks &Other) const { return !distance(Other); }
  /// How many blocks are in only one of the two sets.
  unsigned distance(const Blocks &Other) const;

private:
  llvm::BitVector Bits;
};

using Edge = std::pair<llvm::MachineBasicBlock *, llvm::MachineBasicBlock *>;

class Flow {
public:
  explicit Flow(llvm::MachineFunction &MF);

  Blocks everything() const;
  /// \p From and the blocks that can run after it.
  Blocks reachableFrom(const Blocks &From) const;
  /// \p Ends and the blocks on any path from one of them to another.
  Blocks between(const Blocks &Ends) const;
  /// The blocks that can run again after they have run.
  Blocks inCycles() const;

  /// The cheapest superset of \p Need whose boundary edges can all take code.
  /// Later regions lean towards the boundaries of earlier ones.
  Blocks cheapestRegion(const Blocks &Need);
  llvm::SmallVector<Edge> boundary(const Blocks &Region) const;

  /// Estimated runs for each call of the function.
  double frequency(const llvm::MachineBasicBlock &MBB);
  double frequency(Edge E);
  double entries(const Blocks &Region);

  /// A block that runs exactly when the boundary edge \p E is taken: the end of
  /// it that an earlier call made, or else a new one.
  llvm::MachineBasicBlock &blockOn(Edge E);

  /// Whether a copy of \p MBB is cheaper than a jump to it.
  static bool isShortReturn(const llvm::MachineBasicBlock &MBB);

private:
  bool canTakeCode(Edge E) const;
  double costOf(Edge E);
  void absorbForks(Blocks &Region) const;

  llvm::MachineFunction &MF;
  /// The bytes of one more copy of the code, however rarely it runs.
  const double SizeCost;
  std::vector<double> Frequencies; ///< by block number; computed on first use
  Blocks EdgeBlocks;
  llvm::DenseSet<Edge> Boundaries;
};

} // namespace fpchain::opt

#endif
