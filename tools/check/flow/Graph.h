// The instructions of one function, decoded as paths come to them, and what has
// been disproved about the edges between them. It knows no abstract state, and
// so outlives each pass over the function.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_GRAPH_H
#define FPCHAIN_TOOLS_CHECK_FLOW_GRAPH_H

#include "check/flow/Function.h"
#include "check/flow/Machine.h"

#include "llvm/ADT/DenseSet.h"

namespace fpchain::check {

struct Node {
  Instruction Inst;
  const Region *In;
  NodeId Next = NoNode;
  bool NeverReturns = false; ///< A call whose return was disproved.
  bool IsBypassed = false;   ///< A jump that counts as part of a return.
  bool Overruns = false;     ///< Its store lies beyond the end of an array.
};

class Graph {
public:
  Graph(const Surroundings &World, const Region &Function, Lifter &Code)
      : World(World), Binary(World.Binary), Arch(*Binary.Arch),
        Function(Function), Code(Code), M(Binary, World.Layout) {}

  Node &operator[](NodeId N) { return Nodes[N]; }
  NodeId size() const { return Nodes.size(); }
  NodeId nodeAt(uint64_t Pc, const Region *In);
  /// NoNode if nothing has been decoded there.
  NodeId find(uint64_t Pc) const { return NodeOfPc.lookup_or(Pc, NoNode); }
  uint64_t addressOf(NodeId N) const {
    return Arch.addressOf(Nodes[N].Inst.Pc);
  }
  llvm::ArrayRef<Operation> operationsOf(const Instruction &I) const {
    return llvm::ArrayRef(Operations).slice(I.FirstOperation, I.NumOperations);
  }

  bool writesStackPointer(NodeId) const;
  bool isReturn(NodeId) const;
  bool followsBranch(NodeId) const;
  bool isData(uint64_t Address) const;
  NodeId returnSite(NodeId Call);
  /// Where an exception from the call lands, and the bytes that are popped.
  std::optional<std::pair<uint64_t, uint32_t>> landingOf(NodeId Call);
  llvm::StringRef calleeName(uint64_t Address) const;
  bool neverReturns(uint64_t Address) const;

  void disproveReturn(NodeId Call) {
    HasChanged |= !std::exchange(Nodes[Call].NeverReturns, true);
  }
  void disproveCase(NodeId Jump, NodeId Case) {
    DisprovedCases.insert({Jump, Case});
    HasChanged = true;
  }
  bool isDisproved(NodeId Jump, NodeId Case) const {
    return DisprovedCases.contains({Jump, Case});
  }

  const Surroundings &World;
  const Image &Binary;
  const Target &Arch;
  const Region &Function;
  Lifter &Code;
  Machine M;

  llvm::DenseSet<uint64_t> Literals; ///< Code addresses that are read as data.
  /// The present pass rests on a guess that has proved wrong.
  bool HasChanged = false;
  uint64_t Steps = 0; ///< Of all passes together.

private:
  std::vector<Node> Nodes;
  std::vector<Operation> Operations;
  llvm::DenseMap<uint64_t, NodeId> NodeOfPc;
  llvm::SmallDenseMap<const UnwindEntry *, std::vector<CallSite>> CallSites;
  llvm::DenseSet<std::pair<NodeId, NodeId>> DisprovedCases;
};

/// Short names for what every part of a pass works on.
class GraphUser {
protected:
  explicit GraphUser(Graph &G)
      : G(G), World(G.World), Binary(G.Binary), Arch(G.Arch),
        Function(G.Function), M(G.M) {}

  Graph &G;
  const Surroundings &World;
  const Image &Binary;
  const Target &Arch;
  const Region &Function;
  Machine &M;
};

} // namespace fpchain::check

#endif
