// Where paths go from the instructions that transfer control.
//
// Machine code does not say whether a call returns, or how long a jump table
// is. Such edges are guesses, taken after the certain ones. One that brings
// another frame than a certain path brought to the same instruction is dropped,
// since the program would crash if it were real. The instructions on both sides
// of it are still judged.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_EDGES_H
#define FPCHAIN_TOOLS_CHECK_FLOW_EDGES_H

#include "check/flow/Paths.h"

namespace fpchain::check {

/// Direct jumps. One that leaves a region is a tail call, or enters a cold part
/// or an epilogue that functions share.
class Jumps : GraphUser {
public:
  Jumps(Graph &G, Judgment &Judge, Paths &P)
      : GraphUser(G), Judge(Judge), P(P) {}

  void jump(NodeId, const State &, uint64_t Pc);
  /// The next instruction, or NoNode if the path has left its region.
  NodeId successor(NodeId, const State &);

private:
  bool isVeneer(const Region *In, uint64_t Pc);
  void fallOff(NodeId, const State &);

  Judgment &Judge;
  Paths &P;
};

/// What to assume that a callee pops, where its own code does not tell.
enum class CalleePops {
  Nothing,       ///< Not even if its code tells.
  WhatIsPutBack, ///< As much as the caller subtracts from sp right after.
  Anything
};

/// Calls, and where they return or throw to. A callee is assumed to preserve
/// the frame register: it has a verdict of its own.
class Calls : GraphUser {
public:
  Calls(Graph &G, Judgment &Judge, Paths &P, Jumps &Direct, CalleePops Model)
      : GraphUser(G), Judge(Judge), P(P), Direct(Direct), Model(Model) {}

  void call(NodeId, State &, Value Callee);
  /// Follows the return of one call, if any of that kind is left.
  bool resume(bool IsUnlikely);

private:
  bool runOutlinedLink(NodeId Call, State &, const Region *In, uint64_t Pc);
  void popArguments(NodeId, State &, std::optional<uint64_t> Callee);
  void land(NodeId Call, const State &After);

  Judgment &Judge;
  Paths &P;
  Jumps &Direct;
  CalleePops Model;
  std::deque<Position> AfterCalls;
  LowestFirst LikelyReturns, UnlikelyReturns;
};

/// Jump tables and computed goto.
class IndirectJumps : GraphUser {
public:
  IndirectJumps(Graph &G, Judgment &Judge, Paths &P, Jumps &Direct,
                Calls &Callees)
      : GraphUser(G), Judge(Judge), P(P), Direct(Direct), Callees(Callees) {}

  void jump(NodeId, State &, Value To);
  void noteLabel(uint64_t Address) { TakenLabels.insert(Address); }
  /// Follows one more guess, if any is left.
  bool resume();
  void judgeUnknownJumps();
  /// Whether an entry that was followed has since proved to start another
  /// table. A bound may be too wide, if a later test was of a copy of the
  /// index.
  bool ranIntoNextTable() const;

private:
  struct Dispatch {
    State S;
    NodeId From;
    Value Target;
    uint32_t NextCase = 0;
    uint64_t TableEnd = ~uint64_t(0);
    bool Taken = false;
  };

  uint64_t pcFrom(NodeId, uint64_t Target) const;
  bool takeCase(Dispatch &);
  bool guessEdge(NodeId From, const State &, uint64_t Pc);
  bool splitsInstruction(uint64_t Address, const Region *In);
  void jumpToLabels(const Position &);

  Judgment &Judge;
  Paths &P;
  Jumps &Direct;
  Calls &Callees;
  std::vector<Dispatch> Dispatches;
  std::vector<Position> UnknownJumps;
  llvm::SmallDenseMap<NodeId, Value> TableOfJump;
  llvm::SmallDenseMap<uint64_t, NodeId> JumpOfCase; ///< NoNode if several.
  llvm::SmallDenseMap<NodeId, bool> JumpIsExplained;
  llvm::SmallDenseSet<uint64_t> TakenLabels, LaterEntries;
  bool HasLabels = false;
};

/// Code that no path from the function's start is seen to reach.
class OtherEntries : GraphUser {
public:
  OtherEntries(Graph &G, Judgment &Judge, Paths &P)
      : GraphUser(G), Judge(Judge), P(P) {}

  // Each starts one path, if any is left to start.
  bool takeNamed();
  bool suppose();

private:
  bool supposeIn(const Region &);

  Judgment &Judge;
  Paths &P;
  llvm::SmallDenseMap<const Region *, uint64_t> SearchedUpTo;
  size_t NextEntry = 0;
};

} // namespace fpchain::check

#endif
