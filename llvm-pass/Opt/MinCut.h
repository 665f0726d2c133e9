// A minimum cut of an undirected graph, by shortest augmenting paths.
#ifndef FPCHAIN_OPT_MINCUT_H
#define FPCHAIN_OPT_MINCUT_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"
#include <optional>

namespace fpchain::opt {

class MinCut {
public:
  static constexpr int64_t Uncuttable = int64_t(1) << 60;

  explicit MinCut(unsigned Nodes) : FirstArc(Nodes, None) {}

  void connect(unsigned A, unsigned B, int64_t Weight) {
    assert(Weight >= 0 && Weight <= Uncuttable);
    for (auto [From, To] : {std::pair(A, B), std::pair(B, A)}) {
      Arcs.push_back({To, FirstArc[From], Weight});
      FirstArc[From] = Arcs.size() - 1;
    }
  }

  /// The fewest nodes that a minimum cut leaves with \p Source. Gives up after
  /// a fixed number of paths, which keeps the time linear in the graph's size.
  std::optional<llvm::BitVector> sourceSide(unsigned Source, unsigned Sink) {
    llvm::SmallVector<unsigned> ReachedBy(FirstArc.size());
    for (unsigned Paths = 0; Paths < MaxPaths; ++Paths) {
      llvm::BitVector Reached = search(Source, Sink, ReachedBy);
      if (!Reached[Sink])
        return Reached;
      int64_t Amount = Uncuttable;
      for (unsigned N = Sink; N != Source; N = Arcs[ReachedBy[N] ^ 1].To)
        Amount = std::min(Amount, Arcs[ReachedBy[N]].Spare);
      for (unsigned N = Sink; N != Source; N = Arcs[ReachedBy[N] ^ 1].To) {
        Arcs[ReachedBy[N]].Spare -= Amount;
        Arcs[ReachedBy[N] ^ 1].Spare += Amount;
      }
    }
    return std::nullopt;
  }

private:
  static constexpr unsigned None = ~0U, MaxPaths = 64;

  /// Arcs 2n and 2n+1 are the two directions of one edge.
  struct Arc {
    unsigned To, Next;
    int64_t Spare;
  };

  llvm::BitVector search(unsigned Source, unsigned Sink,
                         llvm::SmallVectorImpl<unsigned> &ReachedBy) const {
    llvm::BitVector Reached(FirstArc.size());
    llvm::SmallVector<unsigned, 32> Queue{Source};
    Reached.set(Source);
    for (size_t Head = 0; Head < Queue.size() && !Reached[Sink]; ++Head)
      for (unsigned A = FirstArc[Queue[Head]]; A != None; A = Arcs[A].Next)
        if (Arcs[A].Spare > 0 && !Reached[Arcs[A].To]) {
          Reached.set(Arcs[A].To);
          ReachedBy[Arcs[A].To] = A;
          Queue.push_back(Arcs[A].To);
        }
    return Reached;
  }

  llvm::SmallVector<unsigned, 32> FirstArc;
  llvm::SmallVector<Arc, 64> Arcs;
};

} // namespace fpchain::opt

#endif
