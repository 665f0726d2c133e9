// A frame's registers, and the step to its caller's.
#ifndef FPCHAIN_UNWIND_REGISTERS_H
#define FPCHAIN_UNWIND_REGISTERS_H

#include "unwind/Memory.h"

namespace fpchain::unwind {

/// By column. The pc has its mode bits.
struct Registers {
  Word Values[MaxColumns];
  uint64_t Known = 0;
  /// The instruction at the pc could not be fetched.
  bool FaultedAtPc = false;

  bool has(unsigned Column) const {
    return Column < MaxColumns && (Known >> Column & 1);
  }
  void set(unsigned Column, Word Value) {
    Values[Column] = Value;
    Known |= uint64_t(1) << Column;
  }

  /// Takes the general registers. \p Read takes an index in words.
  template <class WordReader>
  [[gnu::always_inline]] void
  restore(const Machine &M, const SavedRegisters &From, WordReader Read) {
    for (unsigned I = 0; I <= M.Pc; ++I)
      Values[I] = Read(From.slotOf(I));
    FaultedAtPc = From.Fault && Read(From.Fault) == Values[M.Pc];
    if (From.Status)
      Values[M.Pc] |= bit(Read(From.Status), 5);
    Known = M.generalColumns();
  }
};

enum class Outcome : uint8_t { Done, MissingRegister, Corrupt };

/// Replaces \p R by the caller's registers, or leaves it as it is. The CFA and
/// the return address must be found. Of the other columns, only those in
/// \p Wanted are, and they may become unknown.
Outcome applyRules(const FrameRules &Rules, Registers &R, Memory &Stack,
                   uint64_t Wanted = ~uint64_t(0));

/// Evaluates a DWARF expression, with \p Cfa on its stack unless that is null.
Outcome evaluate(const RegisterFile &File, Cursor Block, const Word *Cfa,
                 const Registers &R, Memory &Stack, Word &Result);

} // namespace fpchain::unwind

#endif
