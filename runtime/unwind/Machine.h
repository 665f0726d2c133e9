// What the unwinder knows of a target. Each is a constant in arch/*/Arch.h,
// which the walk takes as a template parameter and the rest as an argument.
#ifndef FPCHAIN_UNWIND_MACHINE_H
#define FPCHAIN_UNWIND_MACHINE_H

#include "formats/Rules.h"
#include "fpchain/abi.h"

#include <type_traits>

namespace fpchain::unwind {

using namespace formats;

class Scanner;
struct Landmark;

/// Where one of the kernel's structures has the general registers, in words.
struct SavedRegisters {
  unsigned First = 0;
  /// For each column, from First. Null if they are in the columns' order.
  const uint8_t *Slots = nullptr;
  /// The word whose bit 5 is the pc's mode bit, or 0.
  unsigned Status = 0;
  /// The word that holds the address of the last fault, or 0.
  unsigned Fault = 0;

  constexpr unsigned slotOf(unsigned Column) const {
    return First + (Slots ? Slots[Column] : Column);
  }
};

struct Machine : RegisterFile {
  fpchain_layout Layout = FPCHAIN_LAYOUT_X86_64;
  /// In bytes, from the frame register.
  int PreviousFpOffset = 0, ReturnAddressOffset = 0;
  /// Whether the caller's sp is known to be just past the record.
  bool RecordEndsFrame = false;
  /// Bytes below sp that a signal leaves alone.
  int RedZoneBytes = 0;
  bool HasEhabi = false;
  /// Where longjmp's table says that a jmp_buf has the return address, if it is
  /// mangled there.
  int MangledReturnOffset = 0;
  /// Bits of a pc that select an instruction set, and are not of the address.
  Word ModeBits = 0;

  /// The columns that a call preserves, besides sp.
  uint64_t CalleeSaved = 0;
  unsigned ResultRegister = 0, ArgumentRegister = 0;
  /// A ucontext_t, NT_PRSTATUS, and the bits of perf's sample_regs_user.
  SavedRegisters InContext, InStatus, InPerf;

  /// Ends with an entry that has no pattern.
  const Landmark *Landmarks = nullptr;
  /// Tells the scanner what the instruction at its pc does.
  void (*Decode)(Scanner &) = nullptr;
  /// Whether bytes between two functions are sure to hold no call.
  bool (*IsPadding)(Bytes Gap) = nullptr;
  bool (*FollowsCall)(Bytes Code, Word Pc) = nullptr;
  /// Only ARM has these two. The first guesses where the function that holds
  /// \p Pc starts, or gives 0. The second guesses its ModeBits.
  Word (*FindPrologue)(Bytes Code, Word Pc) = nullptr;
  Word (*GuessMode)(Bytes Code, Word Pc) = nullptr;

  /// The bytes of a frame record, from the frame register.
  constexpr int recordBegin() const { return PreviousFpOffset; }
  constexpr int recordEnd() const { return ReturnAddressOffset + WordBytes; }
};

/// A word as the target stores it.
template <const Machine &M>
using WordOf = std::conditional_t<M.WordBytes == 8, uint64_t, uint32_t>;

constexpr uint64_t columnsFrom(unsigned First, unsigned Last) {
  return (uint64_t(2) << Last) - (uint64_t(1) << First);
}

} // namespace fpchain::unwind

#endif
