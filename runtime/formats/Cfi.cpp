// Runs call-frame instructions (DWARF 5, 6.4.2) to the row of one address.
//
// A stack of remembered rows would not fit a signal handler's stack. None is
// needed: if a state is restored before the address, all between is skipped,
// and if not, it never has to come back.
#include "formats/EhFrame.h"

namespace fpchain::formats {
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
    SetArgsSize,
    Remember,
    Recall
  } What;
  /// A register's DWARF number, or a size.
  Word Operand = 0;
  Location Where = {};
};

class Interpreter {
public:
  Interpreter(const EhFrame &Table, const Fde &Entry, Word Address,
              FrameRules &Rules)
      : Table(Table), Entry(Entry), Address(Address), Rules(Rules) {}

  /// Where the instructions stopped, if that is beyond the address.
  Word Reached = 0;

  bool run(Bookmark *Mark) {
    if (!execute(Entry.InitialInstructions, false, nullptr))
      return false;
    copyColumns(Initial, Rules.Columns);
    return execute(Entry.Instructions, true, Mark);
  }

private:
  struct Position {
    Cursor C;
    Word Pc;
  };

  void copyColumns(Location *To, const Location *From) const {
    for (unsigned I = 0; I < Rules.File.Columns; ++I) {
      To[I] = From[I];
      asm(""); // keeps the loop from becoming a call of memcpy
    }
  }

  void save(Bookmark &Mark, Word Next, Word Pc, int32_t CfaOffset) const {
    Mark.Next = Next;
    Mark.Pc = Pc;
    Mark.ArgsSize = Rules.ArgsSize;
    Mark.CfaOffset = CfaOffset;
    Mark.Cfa = Rules.Cfa;
    copyColumns(Mark.Columns, Rules.Columns);
  }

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
  Location inRegister(Word Dwarf) const {
    return {Location::RegisterPlus,
            static_cast<uint8_t>(Rules.File.columnOf(Dwarf)), 0};
  }

  Action decode(Position &P) const;
  Action decodeColumnRule(uint8_t Op, Cursor &C) const;
  bool skipIfRestored(Position &P);
  void setColumns(const Action &A, bool HasInitial);
  bool execute(Span Instructions, bool HasInitial, Bookmark *Mark);

  const EhFrame &Table;
  const Fde &Entry;
  Word Address;
  FrameRules &Rules;
  Location Initial[MaxColumns];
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
    P.Pc = Table.readEncoded(C, Entry.PointerEncoding);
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
    return {Action::SetArgsSize, C.uleb()};
  case Nop:
  case NegateRaState: // every return address is stripped, signed or not
  case NegateRaStateWithPc:
    return {Action::None};
  default:
    return decodeColumnRule(Op, C);
  }
}

bool Interpreter::skipIfRestored(Position &P) {
  Position Ahead = P;
  Word ArgsSize = Rules.ArgsSize;
  for (unsigned Depth = 1; more(Ahead);) {
    Action A = decode(Ahead);
    Depth += A.What == Action::Remember;
    if (A.What == Action::SetArgsSize) // no part of the remembered state
      Rules.ArgsSize = A.Operand;
    if (A.What == Action::Recall && !--Depth) {
      P = Ahead;
      return true;
    }
  }
  Rules.ArgsSize = ArgsSize;
  if (!Ahead.C.ok())
    P.C.fail();
  return false;
}

void Interpreter::setColumns(const Action &A, bool HasInitial) {
  const RegisterFile &File = Rules.File;
  unsigned Column = File.columnOf(A.Operand);
  if (Column == File.Columns)
    return;
  // Only memory can hold both halves of a register that is two words wide.
  unsigned Words = Column > File.Pc ? File.wordsInVector() : 1;
  Location Where = A.Where;
  if (Words > 1 && Where.How != Location::AtCfaPlus &&
      Where.How != Location::Unchanged)
    Where.How = Location::Undefined;
  for (; Words--; ++Column) {
    bool Restores = A.What == Action::RestoreColumn && HasInitial;
    Rules.Columns[Column] = Restores ? Initial[Column] : Where;
    Where.Offset =
        static_cast<int32_t>(uint32_t(Where.Offset) + File.WordBytes);
  }
}

bool Interpreter::execute(Span Instructions, bool HasInitial, Bookmark *Mark) {
  Position P{Cursor(Rules.Table.slice(Instructions.Begin, Instructions.size())),
             Entry.Code.Begin};
  // The offset of the last register rule outlasts an expression.
  int32_t CfaOffset = Rules.Cfa.Offset;
  if (Mark && Mark->Next) {
    P.C.skip(Mark->Next - Instructions.Begin);
    P.Pc = Mark->Pc;
    Rules.ArgsSize = Mark->ArgsSize;
    CfaOffset = Mark->CfaOffset;
    Rules.Cfa = Mark->Cfa;
    copyColumns(Rules.Columns, Mark->Columns);
  }
  while (more(P)) {
    Action A = decode(P);
    switch (A.What) {
    case Action::SetColumn:
    case Action::RestoreColumn:
      setColumns(A, HasInitial);
      break;
    case Action::SetArgsSize:
      Rules.ArgsSize = A.Operand;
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
      if (!skipIfRestored(P) && Mark) {
        save(*Mark, P.C.position() - 1, P.Pc, CfaOffset);
        Mark = nullptr;
      }
      break;
    case Action::Recall:
      return false;
    case Action::None:
      break;
    }
  }
  if (Mark)
    save(*Mark, P.C.position(), P.Pc, CfaOffset);
  Reached = P.Pc;
  return P.C.ok();
}

} // namespace

Lookup EhFrame::run(const Fde &Entry, Word Address, FrameRules &Rules,
                    Word &RowEnd, Bookmark *Mark) const {
  if (Entry.ReturnColumn > File.Pc)
    return Lookup::Damaged;
  Rules.reset(Location::Unchanged);
  Rules.ReturnColumn = Entry.ReturnColumn;
  Rules.IsSignalFrame = Entry.IsSignalFrame;
  Rules.Table = Table;
  Rules.Function = Entry.Code;
  Rules.Personality = Entry.Personality;
  Rules.PersonalityIsIndirect = Entry.PersonalityIsIndirect;
  Rules.Lsda = Entry.Lsda;
  Interpreter I(*this, Entry, Address, Rules);
  if (!I.run(Mark))
    return Lookup::Damaged;
  RowEnd = I.Reached > Address && I.Reached < Entry.Code.End ? I.Reached
                                                             : Entry.Code.End;
  return Lookup::Found;
}

} // namespace fpchain::formats
