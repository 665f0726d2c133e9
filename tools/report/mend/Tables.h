// What the unwinder knows of one file's code, at the file's own addresses.
#ifndef FPCHAIN_TOOLS_REPORT_TABLES_H
#define FPCHAIN_TOOLS_REPORT_TABLES_H

#include "names/Binaries.h"
#include "unwind/Unwind.h"

namespace fpchain::report {

/// What a function has done with the frame register, at some instruction.
enum class Record : uint8_t {
  Linked,    ///< It points at the function's own record.
  Untouched, ///< It is as the caller left it.
  Saved,     ///< It is on the stack, and the tables do not say what it holds.
  Unknown
};

class Tables {
public:
  /// Null if \p B has no code, or is for an unknown target.
  static std::unique_ptr<Tables> of(const Binary &B);

  const unwind::Machine &machine() const { return *Target; }

  Record recordAt(uint64_t Pc, bool IsReturnAddress) const;
  /// Whether a call, or the kernel for a signal, could have left this address.
  bool mayBeReturnAddress(uint64_t Pc) const;
  bool beginsFunction(uint64_t Pc) const;

private:
  unwind::Rule describe(unwind::Site S, formats::FrameRules &Rules) const;

  const unwind::Machine *Target = nullptr;
  unwind::Module Whole;
};

/// A location, in the terms of its file.
struct Place {
  const Binary *File;
  const Tables *Rules;
  uint64_t Pc;
};

/// Opens the tables of each file once.
class Places {
public:
  Places(const Profile &P, Binaries &Files) : P(P), Files(Files) {}

  const Tables *tablesOf(const Binary &B);
  std::optional<Place> of(uint32_t LocationId);

private:
  const Profile &P;
  Binaries &Files;
  std::map<const Binary *, std::unique_ptr<Tables>> Opened;
};

} // namespace fpchain::report

#endif
