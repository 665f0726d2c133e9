// The states in which paths arrive at each instruction, and which of them are
// yet to be followed. Paths that disagree about the frame register are kept
// apart, so each is judged exactly; all others are joined.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_PATHS_H
#define FPCHAIN_TOOLS_CHECK_FLOW_PATHS_H

#include "check/flow/Judgment.h"

#include <deque>
#include <queue>

namespace fpchain::check {

/// Indexes, in the order of their pcs.
using LowestFirst =
    std::priority_queue<std::pair<uint64_t, uint32_t>,
                        std::vector<std::pair<uint64_t, uint32_t>>,
                        std::greater<>>;

/// A state, and the instruction that it arrives at or departs from.
struct Position {
  State S;
  NodeId Node;
};

class Paths : GraphUser {
public:
  static constexpr uint32_t NoArrival = ~0U;

  /// What this pass has learnt of a node.
  struct Visit {
    Value SP, FP; ///< As the first path brought them.
    uint32_t FirstArrival = NoArrival;
    NodeId AfterCall = NoNode; ///< Set if that call's return led here first.
    NodeId CaseOf = NoNode;    ///< Likewise for an indirect jump.
    bool Seen = false, IsCertain = false, Returns = false;
  };

  Paths(Graph &G, Judgment &Judge) : GraphUser(G), Judge(Judge) {}

  Visit &visit(NodeId N) {
    if (N >= Visits.size())
      Visits.resize(G.size());
    return Visits[N];
  }
  NodeId seenNodeAt(uint64_t Address);
  bool contradicts(NodeId, const State &);
  void reach(NodeId, const State &);
  /// Takes the lowest arrival whose state is new, if any is.
  const Position *takeNext();
  void noteData(Range);

private:
  struct Arrival : Position {
    uint32_t Sibling;
    bool Queued;
  };

  Judgment &Judge;
  std::vector<Visit> Visits;
  std::deque<Arrival> Arrivals;
  LowestFirst Work;
};

} // namespace fpchain::check

#endif
