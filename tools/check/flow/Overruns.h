// Tells a store beyond the end of a local array from one that is aimed at the
// frame record.
//
// A compiler that unrolls a loop up to the limit of its counter's type leaves
// stores at constant offsets from an array, on paths that no valid call takes.
// They march through the record. Like a store through an index, each is taken
// to miss it. So is one that steps along in a loop, whose second round is
// followed whether or not the array is that long.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_OVERRUNS_H
#define FPCHAIN_TOOLS_CHECK_FLOW_OVERRUNS_H

#include "check/flow/Graph.h"

namespace fpchain::check {

class Overruns : GraphUser {
public:
  explicit Overruns(Graph &G) : GraphUser(G) {}

  void noteBranch() { ++Branches; }
  void noteStore(NodeId, const Effects &);
  /// Marks the overruns in the graph. Returns whether any is new.
  bool mark();

private:
  struct Store {
    NodeId At;
    StackStore Did;
    unsigned BranchesBefore;
    bool Moves = false; ///< It ran again at another address.
  };

  bool continuesArray(const Store &) const;
  const Store *findLike(const Store &, int64_t Distance) const;

  llvm::SmallVector<Store, 16> Stores; ///< As each first ran.
  llvm::DenseMap<NodeId, unsigned> IndexOf;
  unsigned Branches = 0;
};

} // namespace fpchain::check

#endif
