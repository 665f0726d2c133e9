// Every rule of a module's tables, for a walker that cannot parse them itself.
#ifndef FPCHAIN_UNWIND_ROWS_H
#define FPCHAIN_UNWIND_ROWS_H

#include "formats/EhFrame.h"
#include "formats/Ehabi.h"
#include "unwind/AddressSpace.h"

namespace fpchain::unwind {

struct Row {
  explicit Row(const Machine &M) : Rules(M) {}

  Span Code;
  FrameRules Rules;
  Rule Simple = Rule::Missing;
  /// It comes from EHABI, and so holds only at calls.
  bool OnlyAtCalls = false;
};

/// Lists .eh_frame function by function, and then EHABI. The rows are as the
/// tables have them: Chain says where they are not needed.
class Rows {
public:
  Rows(const Machine &M, const Module &Mod)
      : M(M), Dwarf(M, Mod.Image, Mod.EhFrameSection), Arm(Mod.Image) {}

  bool next(Row &R);

  /// Whether it has left out anything because a table is damaged.
  bool damaged() const { return Damaged; }

private:
  bool nextOfEhFrame(Row &R);
  bool nextOfEhabi(Row &R);

  const Machine &M;
  EhFrame Dwarf;
  Ehabi Arm;
  Word DwarfPosition = 0, ArmPosition = 0;
  Fde Entry = {};
  /// What is left of that entry's code.
  Span Rest;
  formats::Bookmark Mark;
  bool Damaged = false;
};

} // namespace fpchain::unwind

#endif
