// Runs call-frame instructions (DWARF 5, 6.4.2) to the row of one address.
//
// A stack of remembered rows would not fit a signal handler's stack. None is
// needed: if a state is restored before the address, all between is skipped,
// and if not, it never has to come back.
#include "walk/EhFrame.h"

namespace fpchain::walk {
namespace {

enum Opcode : uint8_t {
  Nop,
  SetLoc,
  AdvanceLoc1,
  AdvanceLoc2,
  AdvanceLoc4,
  OffsetExtended,
  RestoreExtended,
  Undefined,
  SameValue,
  Register,
  RememberState,
  RestoreState,
  DefCfa,
  DefCfaRegister,
  DefCfaOffset,
  DefCfaExpression,
  Expression,
  OffsetExtendedSf,
  DefCfaSf,
  DefCfaOffsetSf,
  ValOffset,
  ValOffsetSf,
  ValExpression,
  NegateRaStateWithPc = 0x2c,
  NegateRaState,
  GnuArgsSize,
  GnuNegativeOffsetExtended,
  AdvanceLoc = 0x40,
  Offset = 0x80,
  Restore = 0xc0
};

/// An instruction, reduced to one of few actions.
struct Action {
  enum Kind : uint8_t {
    None,
    SetColumn,
    RestoreColumn,
    SetCfa,
    SetCfaRegister,
    SetCfaOffset,
    Remember,
    Recall
  } What;
  Word Column = 0;
  Location Where = {};
};

class Interpreter {
public:
  Interpreter(const Fde &Entry, Word Address, FrameRules &Rules)
      : Entry(Entry), Address(Address), Rules(Rules) {}

  bool run() {
    if (!execute(Entry.InitialInstructions, false))
      return false;
    for (unsigned I = 0; I < arch::Columns; ++I) {
      Initial[I] = Rules.Columns[I];
      asm(""); // keeps the loop from becoming a call of memcpy
    }
    return execute(Entry.Instructions, true);
  }

private:
  struct Position {
    Cursor C;
    Word Pc;
  };

  bool more(Position &P) {
    if (!Budget--)
      P.C.fail();
    return !P.C.done() && P.Pc <= Address;
  }

  Location scaled(Location::Kind How, Word Factored) const {
    return {How, 0, static_cast<int32_t>(Factored * Entry.DataAlignment)};
  }

  Location block(Location::Kind How, Cursor &C) const {
    auto Start = static_cast<int32_t>(C.position() - Rules.Table.Begin);
    C.skip(C.uleb());
    return {How, 0, Start};
  }

  /// A column that the walker does not track stays out of range.
  static Location inRegister(Word Column) {
    return {Location::RegisterPlus,
            static_cast<uint8_t>(Column < 255 ? Column : 255), 0};
  }

  Action decode(Position &P) const;
  Action decodeColumnRule(uint8_t Op, Cursor &C) const;
  void skipIfRestored(Position &P);
  bool execute(Span Instructions, bool HasInitial);

  const Fde &Entry;
  Word Address;
  FrameRules &Rules;
  Location Initial[arch::Columns];
  unsigned Budget = 1 << 20;
};

Action Interpreter::decodeColumnRule(uint8_t Op, Cursor &C) const {
  Word Column = C.uleb();
  auto Set = [&](Location Where) {
    return Action{Action::SetColumn, Column, Where};
  };
  switch (Op) {
  case OffsetExtended:
    return Set(scaled(Location::AtCfaPlus, C.uleb()));
  case OffsetExtendedSf:
    return Set(scaled(Location::AtCfaPlus, C.sleb()));
  case GnuNegativeOffsetExtended:
    return Set(scaled(Location::AtCfaPlus, -C.uleb()));
  case ValOffset:
    return Set(scaled(Location::CfaPlus, C.uleb()));
  case ValOffsetSf:
    return Set(scaled(Location::CfaPlus, C.sleb()));
  case Undefined:
    return Set({Location::Undefined, 0, 0});
  case SameValue:
    return Set({Location::Unchanged, 0, 0});
  case Register:
    return Set(inRegister(C.uleb()));
  case Expression:
    return Set(block(Location::AtExpression, C));
  case ValExpression:
    return Set(block(Location::Expression, C));
  case RestoreExtended:
    return {Action::RestoreColumn, Column};
  default:
    C.fail();
    return {Action::None};
  }
}

Action Interpreter::decode(Position &P) const {
  Cursor &C = P.C;
  auto Advance = [&](Word Delta) {
    P.Pc += Delta * Entry.CodeAlignment;
    return Action{Action::None};
  };
  uint8_t Op = C.byte();
  Word Operand = Op & 0x3f;
  switch (Op < AdvanceLoc ? Op : Op & 0xc0) {
  case AdvanceLoc:
    return Advance(Operand);
  case AdvanceLoc1:
    return Advance(C.byte());
  case AdvanceLoc2:
    return Advance(C.read<uint16_t>());
  case AdvanceLoc4:
    return Advance(C.read<uint32_t>());
  case SetLoc:
    P.Pc = readEncoded(C, Entry.PointerEncoding);
    return {Action::None};
  case Offset:
    return {Action::SetColumn, Operand, scaled(Location::AtCfaPlus, C.uleb())};
  case Restore:
    return {Action::RestoreColumn, Operand};
  case RememberState:
    return {Action::Remember};
  case RestoreState:
    return {Action::Recall};
  case DefCfa:
  case DefCfaSf: {
    Location Where = inRegister(C.uleb());
    Where.Offset = Op == DefCfa ? C.uleb() : scaled(Where.How, C.sleb()).Offset;
    return {Action::SetCfa, 0, Where};
  }
  case DefCfaExpression:
    return {Action::SetCfa, 0, block(Location::Expression, C)};
  case DefCfaRegister:
    return {Action::SetCfaRegister, 0, inRegister(C.uleb())};
  case DefCfaOffset:
    return {Action::SetCfaOffset, 0, {{}, 0, static_cast<int32_t>(C.uleb())}};
  case DefCfaOffsetSf:
    return {Action::SetCfaOffset, 0, scaled({}, C.sleb())};
  case GnuArgsSize:
    C.uleb();
    return {Action::None};
  case Nop:
  case NegateRaState: // every return address is stripped, signed or not
  case NegateRaStateWithPc:
    return {Action::None};
  default:
    return decodeColumnRule(Op, C);
  }
}

void Interpreter::skipIfRestored(Position &P) {
  Position Ahead = P;
  for (unsigned Depth = 1; more(Ahead);) {
    Action::Kind What = decode(Ahead).What;
    Depth += What == Action::Remember;
    if (What == Action::Recall && !--Depth) {
      P = Ahead;
      return;
    }
  }
  if (!Ahead.C.ok())
    P.C.fail();
}

bool Interpreter::execute(Span Instructions, bool HasInitial) {
  Position P{Cursor(Instructions, Instructions.Begin), Entry.Code.Begin};
  // The offset of the last register rule outlasts an expression.
  int32_t CfaOffset = Rules.Cfa.Offset;
  while (more(P)) {
    Action A = decode(P);
    bool Tracked = A.Column < arch::Columns;
    switch (A.What) {
    case Action::SetColumn:
      if (Tracked)
        Rules.Columns[A.Column] = A.Where;
      break;
    case Action::RestoreColumn:
      if (Tracked)
        Rules.Columns[A.Column] = HasInitial ? Initial[A.Column] : Location{};
      break;
    case Action::SetCfa:
      Rules.Cfa = A.Where;
      if (A.Where.How == Location::RegisterPlus)
        CfaOffset = A.Where.Offset;
      break;
    case Action::SetCfaRegister:
      Rules.Cfa = {Location::RegisterPlus, A.Where.Register, CfaOffset};
      break;
    case Action::SetCfaOffset:
      CfaOffset = A.Where.Offset;
      if (Rules.Cfa.How == Location::RegisterPlus)
        Rules.Cfa.Offset = CfaOffset;
      break;
    case Action::Remember:
      skipIfRestored(P);
      break;
    case Action::Recall:
      return false;
    case Action::None:
      break;
    }
  }
  return P.C.ok();
}

} // namespace

Lookup runCfi(const Fde &Entry, Span Table, Word Address, FrameRules &Rules) {
  if (Entry.ReturnColumn >= arch::Columns)
    return Lookup::Damaged;
  Rules.reset(Location::Unchanged);
  Rules.ReturnColumn = Entry.ReturnColumn;
  Rules.IsSignalFrame = Entry.IsSignalFrame;
  Rules.Table = Table;
  return Interpreter(Entry, Address, Rules).run() ? Lookup::Found
                                                  : Lookup::Damaged;
}

} // namespace fpchain::walk
