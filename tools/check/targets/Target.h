// What `fpchain check` needs of an architecture. To add one, implement Target
// and Lifter in a folder beside this file, with a targetOfFAMILY function.
#ifndef FPCHAIN_TOOLS_CHECK_TARGETS_TARGET_H
#define FPCHAIN_TOOLS_CHECK_TARGETS_TARGET_H

#include "TargetTable.h"
#include "check/flow/Instruction.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fpchain::check {

class Image;
struct InstructionSet;

/// Decodes the instructions of one image, on one thread.
class Lifter {
public:
  virtual ~Lifter() = default;

  /// Appends the instruction's operations to Operations.
  virtual Instruction lift(uint64_t Pc, std::vector<Operation> &Operations) = 0;
  virtual std::string print(uint64_t Pc) = 0;
};

/// A relocation of an object file, after its sections were given addresses.
struct Relocation {
  uint32_t Type;
  uint64_t Place, Symbol;
  std::optional<int64_t> Addend;        ///< If none, it is in Bytes.
  uint64_t GlobalOffsetTable;           ///< An address with nothing at it.
  llvm::MutableArrayRef<uint8_t> Bytes; ///< From Place to the section's end.

  /// Stores Value plus the addend, if the section has room.
  void write(unsigned Size, uint64_t Value) const;
};

class Target {
public:
  /// Null if the architecture is not supported.
  static const Target *forMachine(unsigned ElfMachine, bool Is64Bit);

  explicit Target(const targets::Architecture &);
  virtual ~Target() = default;
  virtual std::unique_ptr<Lifter> createLifter(const Image &) const = 0;
  virtual const InstructionSet &instructionSet() const = 0;

  /// Applies R, or notes it in Image::BranchBases. One that affects neither
  /// control flow nor the address of a table is ignored.
  virtual void relocate(const Relocation &R, Image &) const = 0;

  /// The pc of the code in Bytes, where nothing tells its instruction set.
  virtual uint64_t guessPc(uint64_t Address, llvm::ArrayRef<uint8_t>) const {
    return Address;
  }

  uint64_t addressOf(uint64_t Pc) const { return Pc & ~ModeBit; }
  uint64_t wrap(uint64_t Value) const {
    return WordBytes == 4 ? uint32_t(Value) : Value;
  }
  /// Calls push the return address if there is no link register.
  bool callsPush() const { return LinkRegister == NoReg; }

  const targets::Architecture &Row;
  llvm::StringRef Name;
  llvm::SmallVector<fpchain_layout, 3> Layouts; ///< The default comes first.
  unsigned WordBytes;
  unsigned InstructionAlignment = 1;
  unsigned RedZoneBytes = 0; ///< Below sp, and safe from signal handlers.
  uint64_t ModeBit = 0;      ///< The bit of a pc that selects Thumb.
  Reg StackPointer = NoReg, LinkRegister = NoReg;
  Reg FrameRegister = NoReg; ///< If NoReg, the layout's DWARF number.
  unsigned DwarfStackPointer = 0;
  uint32_t ResultRegisters = 0, CallerSavedRegisters = 0; ///< As bit sets.
  uint32_t RelativeRelocation = 0;
};

#define FPCHAIN_ARCH(NAME, FAMILY, ...)                                        \
  const Target &targetOf##FAMILY(const targets::Architecture &);
#include "targets.def"

} // namespace fpchain::check

#endif
