// Follows every path of one function to a fixed point of abstract states.
//
// Paths that disagree about the frame register are kept apart, so each is
// judged exactly; all others are joined.
//
// Machine code does not say whether a call returns, or how long a jump table
// is. Such edges are guesses, taken after the certain ones. One that brings
// another frame than a certain path brought to the same instruction is dropped,
// since the program would crash if it were real. The instructions on both sides
// of it are still judged.
//
//   Explorer.cpp  the work list
//   Calls.cpp     calls, their returns and their landing pads
//   Jumps.cpp     direct jumps, into cold parts and other functions
//   Indirect.cpp  jump tables, computed goto, and code that nothing reaches
//   Judgment.cpp  the tests that each path must pass
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_EXPLORER_H
#define FPCHAIN_TOOLS_CHECK_FLOW_EXPLORER_H

#include "check/flow/Function.h"
#include "check/flow/Record.h"

#include "llvm/ADT/DenseSet.h"
#include <deque>
#include <queue>

namespace fpchain::check {

/// What to assume that a callee pops, where its own code does not tell.
enum class CalleePops {
  Nothing,       ///< Not even if its code tells.
  WhatIsPutBack, ///< As much as the caller subtracts from sp right after.
  Anything
};

class Explorer {
public:
  Explorer(const Surroundings &World, const Region &Function, Lifter &Code)
      : World(World), Binary(World.Binary), Arch(*Binary.Arch),
        Function(Function), Code(Code), M(Binary, World.Layout) {}

  Analysis explore(CalleePops);

private:
  static constexpr uint32_t None = ~0U;

  struct Node {
    Instruction Inst;
    const Region *In;
    NodeId Next = NoNode;
    bool NeverReturns = false; ///< A call whose return was disproved.
    bool IsBypassed = false;   ///< A jump that counts as part of a return.
  };

  /// What one pass over the function has learnt of a node.
  struct Visit {
    Value SP, FP; ///< As the first path brought them.
    uint32_t FirstArrival = None;
    NodeId AfterCall = NoNode; ///< Set if that call's return led here first.
    NodeId CaseOf = NoNode;    ///< Likewise for an indirect jump.
    bool Seen = false, IsCertain = false, Returns = false;
  };

  /// The state in which some paths arrive at a node.
  struct Arrival {
    State S;
    NodeId At;
    uint32_t Sibling;
    bool Queued;
  };

  struct Departure {
    State S;
    NodeId From;
  };

  struct Dispatch {
    State S;
    NodeId From;
    Value Target;
    uint32_t NextCase = 0;
    uint64_t TableEnd = ~uint64_t(0);
    bool Taken = false;
  };

  /// An instruction that took the frame register off the chain, and how the
  /// paths from it ended. It is a break unless all of them explain it.
  struct Loss {
    Problem What;
    std::string Message;
    bool MayBeSavedContext;
    bool IsExplained = false, IsConfirmed = false;
    std::optional<Problem> Doubt = std::nullopt;
  };

  /// Another region that the function's paths run through.
  struct Part {
    const Region *Code;
    NodeId Jump;
    bool AtStart, WithFrame, WithRecord;
  };

  template <class T>
  using LowestFirst =
      std::priority_queue<std::pair<uint64_t, T>,
                          std::vector<std::pair<uint64_t, T>>, std::greater<>>;

  /// Everything that is forgotten when a guess proves wrong.
  struct Pass {
    std::vector<Visit> Visits;
    std::deque<Arrival> Arrivals;
    LowestFirst<uint32_t> Work;
    std::deque<Departure> AfterCalls;
    LowestFirst<uint32_t> LikelyReturns, UnlikelyReturns;
    std::vector<Dispatch> Dispatches;
    std::vector<Departure> UnknownJumps;
    llvm::SmallDenseMap<NodeId, Value> TableOfJump;
    llvm::SmallDenseMap<uint64_t, NodeId> JumpOfCase; ///< NoNode if several.
    llvm::SmallDenseMap<NodeId, bool> JumpIsExplained;
    llvm::SmallDenseSet<uint64_t> Labels;
    llvm::SmallDenseMap<NodeId, Loss> Losses;
    llvm::SmallVector<Part, 2> Parts;
    llvm::SmallDenseMap<const Region *, uint64_t> SearchedUpTo;
    std::optional<State> Body; ///< A state from the middle of the function.
    NodeId OnTrial = NoNode;   ///< The unlikely return that is being followed.
    uint64_t SupposedAt = 0;
    size_t NextEntry = 0;
    bool MadeSystemCall = false, HasUnreachedCode = false, HasLabels = false;
    bool ThreadMayExit = false, MustRestart = false;
    Analysis Result;
  };

  // Explorer.cpp
  NodeId nodeAt(uint64_t Pc, const Region *In);
  NodeId seenNodeAt(uint64_t Address) const;
  uint64_t addressOf(NodeId N) const {
    return Arch.addressOf(Nodes[N].Inst.Pc);
  }
  llvm::ArrayRef<Operation> operationsOf(const Instruction &I) const {
    return llvm::ArrayRef(Operations).slice(I.FirstOperation, I.NumOperations);
  }
  bool step();
  void walk(NodeId, State);
  bool enterConditional(NodeId, State &);
  bool execute(NodeId, State &);
  NodeId successor(NodeId, const State &);
  void reach(NodeId, const State &);
  bool contradicts(NodeId, const State &) const;
  void disproveReturn(NodeId Call);
  void noteNonsense();
  void noteData(Range);
  bool isData(uint64_t Address) const;

  // Calls.cpp
  void call(NodeId, State &, Value Callee);
  bool runOutlinedLink(NodeId Call, State &, const Region *In, uint64_t Pc);
  void popArguments(NodeId, State &, std::optional<uint64_t> Callee);
  void land(NodeId Call, const State &After);
  NodeId returnSite(NodeId Call);
  bool resumeAfterCall(LowestFirst<uint32_t> &, bool IsUnlikely);
  bool neverReturns(uint64_t Address) const;
  llvm::StringRef calleeName(uint64_t Address) const;

  // Jumps.cpp
  bool hasFrame(const State &) const;
  bool isOwn(const Region *) const;
  bool isVeneer(const Region *In, uint64_t Pc);
  void enter(const Region *, NodeId Jump, const State &, bool AtStart);
  bool followsBranch(NodeId) const;
  void jump(NodeId, const State &, uint64_t Pc);
  void fallOff(NodeId, const State &);

  // Indirect.cpp
  void jumpIndirect(NodeId, State &, Value To);
  uint64_t pcFrom(NodeId, uint64_t Target) const;
  bool takeCase(Dispatch &);
  bool guessEdge(NodeId From, const State &, uint64_t Pc);
  bool splitsInstruction(uint64_t Address, const Region *In);
  void jumpToLabels(const Departure &);
  bool takeOtherEntry();
  bool supposeUnreached(const Region &);
  void judgeUnknownJumps();

  // Judgment.cpp
  bool startsThread(NodeId) const;
  void checkFrame(NodeId, State &, const Value &Before);
  void confirmLoss(NodeId, const State &, bool IsCompleted);
  void settleLoss(NodeId, const State &, Value To);
  bool isReturn(NodeId) const;
  void leave(NodeId, const State &, Value To);
  void report(Problem, NodeId, const State &, std::string Message);
  bool isInOtherFunction(uint64_t Address) const;
  void addFinding(Finding);
  Analysis conclude();

  const Surroundings &World;
  const Image &Binary;
  const Target &Arch;
  const Region &Function;
  Lifter &Code;
  Machine M;
  CalleePops Model = CalleePops::Nothing;

  std::vector<Node> Nodes;
  std::vector<Operation> Operations;
  llvm::DenseMap<uint64_t, NodeId> NodeOfPc;
  llvm::DenseSet<uint64_t> Literals; ///< Code addresses that are read as data.
  llvm::SmallDenseMap<const UnwindEntry *, std::vector<CallSite>> CallSites;
  llvm::DenseSet<std::pair<NodeId, NodeId>> DisprovedCases;
  uint64_t Steps = 0;
  Pass P;
};

} // namespace fpchain::check

#endif
