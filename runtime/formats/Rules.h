// How to get from a frame's registers to its caller's. .eh_frame, EHABI and the
// scanner all produce this one form.
#ifndef FPCHAIN_FORMATS_RULES_H
#define FPCHAIN_FORMATS_RULES_H

#include "formats/Bytes.h"

namespace fpchain::formats {

constexpr unsigned MaxColumns = 42;

/// A target's registers, as columns of one word each. The general registers
/// have their DWARF numbers, and the pc is the last of them. Then come d8 to
/// d15, where calls preserve those, and then SVE's vector length, VG.
struct RegisterFile {
  static constexpr unsigned Vectors = 8, VectorBytes = 8;

  int WordBytes = 0;
  uint8_t Sp = 0, Fp = 0;
  unsigned Pc = 0, Columns = 0;
  /// The link register, or else the pc.
  unsigned ReturnColumn = 0;
  /// The DWARF numbers of d8 and of VG, or 0.
  unsigned DwarfD8 = 0, DwarfVg = 0;
  /// Turns a saved return address into a pc.
  Word (*StripSignature)(Word) = [](Word Address) { return Address; };

  constexpr bool hasLinkRegister() const { return ReturnColumn != Pc; }
  constexpr uint64_t generalColumns() const { return (uint64_t(2) << Pc) - 1; }
  constexpr unsigned wordsInVector() const { return WordBytes == 8 ? 1 : 2; }
  constexpr unsigned vgColumn() const { return Columns - 1; }

  /// The first column of a register, or Columns if it has none.
  constexpr unsigned columnOf(Word Dwarf) const {
    if (Dwarf <= Pc)
      return Dwarf;
    if (DwarfD8 && Dwarf - DwarfD8 < Vectors)
      return Pc + 1 + (Dwarf - DwarfD8) * wordsInVector();
    return Dwarf == DwarfVg ? vgColumn() : Columns;
  }

  /// Cuts the result of the host's arithmetic to the target's width.
  constexpr Word wrap(Word Value) const {
    return WordBytes == 4 ? static_cast<uint32_t>(Value) : Value;
  }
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
  explicit FrameRules(const RegisterFile &File) : File(File) {}

  const RegisterFile &File;
  Location Cfa;
  Location Columns[MaxColumns];
  unsigned ReturnColumn;
  /// The caller was interrupted, so its pc is no return address.
  bool IsSignalFrame;
  /// Personality is where the loader has stored the routine's address.
  bool PersonalityIsIndirect;
  Bytes Table;

  /// What a throw needs. Each is 0 or empty unless a table gives it.
  Span Function;
  Word Personality, Lsda;
  /// The bytes of arguments that a landing pad expects to have been popped.
  Word ArgsSize;

  void reset(Location::Kind All) {
    Cfa = {Location::Undefined, 0, 0};
    for (unsigned I = 0; I < File.Columns; ++I)
      Columns[I] = {All, 0, 0};
    ReturnColumn = File.ReturnColumn;
    IsSignalFrame = PersonalityIsIndirect = false;
    Function = {};
    Personality = Lsda = ArgsSize = 0;
  }
};

/// The answer of a table.
enum class Lookup : uint8_t { Found, Absent, Damaged };

} // namespace fpchain::formats

#endif
