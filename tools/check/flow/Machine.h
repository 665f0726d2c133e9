// Runs an instruction's operations on an abstract state.
//
// A store through a pointer that is not a known stack address is taken to miss
// the words that the state knows: the program is assumed not to smash its
// stack.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_MACHINE_H
#define FPCHAIN_TOOLS_CHECK_FLOW_MACHINE_H

#include "check/binary/Image.h"
#include "check/flow/State.h"

#include "llvm/ADT/DenseMap.h"

namespace fpchain::check {

/// An array in the image that the function indexes.
struct Table {
  uint64_t Address;
  uint32_t Stride;
  uint8_t Bytes;
  bool Signed;
};

/// Bytes of the stack that one instruction filled with ordinary data.
struct StackStore {
  Value Where;
  unsigned Bytes = 0;
  /// They held the only copy of the caller's frame register, or of the return
  /// address. PastLocals is then the distance of Where above the lower of the
  /// two.
  bool DestroysRecord = false;
  int64_t PastLocals = INT64_MIN;
};

/// What an instruction did that the state does not show.
struct Effects {
  bool TouchedFrame = false; ///< It wrote sp, the frame register or the stack.
  bool SavedCallerFrame = false;
  bool WroteCallerRecord = false;
  NodeId SavedLinkOf = NoNode; ///< It stored the link that this call left.
  uint64_t TookAddress = 0;
  Range Literal; ///< Code that it read as data.
  StackStore StoredData;
};

class Machine {
public:
  Machine(const Image &Binary, fpchain_layout Layout);

  State entryState() const;
  Effects run(State &, llvm::ArrayRef<Operation>, NodeId At,
              bool SkipsStores = false);
  /// Applies what every callee does, but for popping its arguments.
  void returnFromCall(State &, NodeId At) const;
  Value read(const State &, Reg) const;
  /// Where a return or a tail call would find the return address.
  Value returnAddress(const State &) const;
  /// Whether the state is unlike that in which a function is entered.
  bool hasFrame(const State &) const;

  const Table &table(const Value &Entry) const { return Tables[Entry.Base]; }
  bool startsTable(uint64_t Address) const;

  const Image &Binary;
  const Target &Arch;
  const fpchain_layout_info Layout;
  const Reg SP, FP;
  /// The bytes below sp that callees spare. On AArch64 Go keeps parts of its
  /// records there, and runs signal handlers on another stack.
  const int SparedBytes;

private:
  Value constant(int64_t N, bool IsAddress = false) const;
  Value sum(Value A, Value B) const;
  Value add(const State &, const Operation &) const;
  Value extend(Value, unsigned Bytes, bool Signed);
  Value load(const State &, Value Where, unsigned Bytes, bool Signed,
             Effects &);
  Value loadStack(const State &, Value Where) const;
  void noteData(const State &, Value Where, unsigned Bytes, StackStore &) const;
  void store(State &, Value Where, unsigned Bytes, Value What, Effects &) const;
  void write(State &, Reg, Value, NodeId At, Effects &) const;
  uint32_t intern(Table);

  std::vector<Table> Tables;
  llvm::DenseMap<uint64_t, llvm::SmallVector<uint32_t, 1>> TablesAt;
};

} // namespace fpchain::check

#endif
