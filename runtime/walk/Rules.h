// How to get from a frame's registers to its caller's. .eh_frame, EHABI and the
// scanner all produce this one form.
#ifndef FPCHAIN_WALK_RULES_H
#define FPCHAIN_WALK_RULES_H

#include "walk/Arch.h"
#include "walk/Memory.h"

namespace fpchain::walk {

struct Registers {
  Word Values[arch::Columns];
  uint64_t Known;

  bool has(Word Column) const {
    return Column < arch::Columns && (Known >> Column & 1);
  }
  void set(unsigned Column, Word Value) {
    Values[Column] = Value;
    Known |= uint64_t(1) << Column;
  }
  void markAllKnown() { Known = (uint64_t(1) << arch::Columns) - 1; }
};

/// Where a value is. The CFA is the caller's sp at the call.
struct Location {
  enum Kind : uint8_t {
    Unchanged,
    Undefined,
    CfaPlus,
    AtCfaPlus,
    RegisterPlus,
    AtRegisterPlus,
    Expression, ///< Offset leads from FrameRules::Table to a DWARF block.
    AtExpression
  };

  Kind How;
  uint8_t Register;
  int32_t Offset;
};

struct FrameRules {
  Location Cfa;
  Location Columns[arch::Columns];
  unsigned ReturnColumn;
  /// The caller was interrupted, so its pc is no return address.
  bool IsSignalFrame;
  Span Table;

  void reset(Location::Kind All) {
    Cfa = {Location::Undefined, 0, 0};
    for (Location &Column : Columns)
      Column = {All, 0, 0};
    ReturnColumn = arch::ReturnColumn;
    IsSignalFrame = false;
  }
};

/// The answer of a table.
enum class Lookup : uint8_t { Found, Absent, Damaged };

enum class Outcome : uint8_t { Done, MissingRegister, Corrupt };

/// Replaces \p R by the caller's registers, or leaves it as it is. The CFA and
/// the return address must be found; other registers may become unknown.
Outcome applyRules(const FrameRules &Rules, Registers &R, Memory &Stack);

/// Evaluates a DWARF expression, with \p Cfa on its stack unless that is null.
Outcome evaluate(Cursor Block, const Word *Cfa, const Registers &R,
                 Memory &Stack, Word &Result);

} // namespace fpchain::walk

#endif
