// The tests that a path must pass, after each instruction and where it leaves
// the function, and the findings that come of them.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_JUDGMENT_H
#define FPCHAIN_TOOLS_CHECK_FLOW_JUDGMENT_H

#include "check/flow/Graph.h"

namespace fpchain::check {

class Judgment : GraphUser {
public:
  /// Another region that the function's paths run through.
  struct Part {
    const Region *Code;
    NodeId Jump;
    bool AtStart, WithFrame, WithRecord;
  };

  explicit Judgment(Graph &G) : GraphUser(G) { Result.Does.MayReturn = false; }

  void noteSystemCall(const State &);
  void checkFrame(NodeId, State &, const Value &Before);
  void settleLoss(NodeId, const State &, Value To);
  void enter(const Region *, NodeId Jump, const State &, bool AtStart);
  void leave(NodeId, const State &, Value To);
  void noteNonsense();
  void report(Problem, NodeId, const State &, std::string Message);
  void addFinding(Finding);
  void conclude();

  bool isOwn(const Region *) const;
  llvm::ArrayRef<Part> parts() const { return Parts; }

  Analysis Result;
  std::optional<State> Body; ///< A state from the middle of the function.
  NodeId OnTrial = NoNode;   ///< The unlikely return that is being followed.
  uint64_t SupposedAt = 0;   ///< Where the last supposed path began.
  bool HasUnreachedCode = false;

private:
  /// An instruction that took the frame register off the chain, and how the
  /// paths from it ended. It is a break unless all of them explain it.
  struct Loss {
    Problem What;
    std::string Message;
    bool MayBeSavedContext;
    bool IsExplained = false, IsConfirmed = false;
    std::optional<Problem> Doubt = std::nullopt;
  };

  bool startsThread(NodeId) const;
  void confirmLoss(NodeId, const State &, bool IsCompleted);
  bool isInOtherFunction(uint64_t Address) const;

  llvm::SmallDenseMap<NodeId, Loss> Losses;
  llvm::SmallVector<Part, 2> Parts;
  bool MadeSystemCall = false, ThreadMayExit = false;
};

} // namespace fpchain::check

#endif
