// The calls and jumps of one file's functions, read with the checker's lifters
// as they are asked for.
#ifndef FPCHAIN_TOOLS_REPORT_CODEFILE_H
#define FPCHAIN_TOOLS_REPORT_CODEFILE_H

#include "Tables.h"
#include "check/binary/CodeMap.h"

namespace fpchain::report {

class CodeFile;

/// Where a call or a jump goes, as far as its own file says.
struct Destination {
  enum KindType : uint8_t {
    Pointer, ///< Anywhere.
    Direct,  ///< To Pc.
    Import,  ///< To whatever defines Name.
    Chosen   ///< To what the ifunc resolver at Pc picks.
  };
  KindType Kind = Pointer;
  uint64_t Pc = 0;
  llvm::StringRef Name = {};
};

/// A function, a cold part of one, or a PLT stub.
struct Routine {
  struct Call {
    uint64_t ReturnAddress;
    Destination To;
  };

  CodeFile *File;
  uint64_t Pc; ///< Of its start, with the Thumb bit.
  bool IsStub = false;
  std::vector<Call> Calls = {};        ///< By address.
  std::vector<Destination> Jumps = {}; ///< Those that leave it.
  std::vector<uint64_t> Takes = {};    ///< The functions that it points to.
  /// The runs of straight code that end by linking a record.
  std::vector<check::Range> Prologues = {};

  /// As Tables::recordAt, but Saved only if it has no record there.
  Record recordAt(uint64_t At, bool IsReturnAddress) const;
};

class CodeFile {
public:
  /// Null if the checker cannot read \p B.
  static std::unique_ptr<CodeFile> open(const Binary &B, const Tables &Rules,
                                        const DebugSearch &Search);

  /// Null where nothing tells one function from the next.
  const Routine *routineAt(uint64_t Pc);

  const Binary &File;
  const Tables &Rules;
  std::optional<ElfFile> Debug;
  check::Image Image;
  std::optional<check::CodeMap> Map;

  CodeFile(const Binary &B, const Tables &Rules) : File(B), Rules(Rules) {}

private:
  class Sweep;
  void readSlots();

  check::UnwindTables Unwind;
  std::unique_ptr<check::Lifter> Lifter;
  /// What the loader stores in each word of the global offset table.
  std::map<uint64_t, Destination> Slots;
  std::map<uint64_t, Routine> Routines;
};

} // namespace fpchain::report

#endif
