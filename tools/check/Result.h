// What was found in one file, in a form that outlives the file's bytes.
#ifndef FPCHAIN_TOOLS_CHECK_RESULT_H
#define FPCHAIN_TOOLS_CHECK_RESULT_H

#include "check/Finding.h"

#include "llvm/ADT/ArrayRef.h"
#include <array>
#include <vector>

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace fpchain::check {

struct Location {
  uint64_t Address = 0; ///< In an object file, the offset in Section.
  std::string Section;  ///< Empty in a linked file.
};

struct ReportedFinding {
  Problem What;
  std::string Message, Fix;
  Location At;
  std::string Symbol; ///< It differs from the function's in a cold part.
  uint64_t SymbolOffset = 0;
  std::string Instruction, SourceFile;
  unsigned SourceLine = 0;
};

struct ReportedFunction {
  std::string Name, Member; ///< Either may be empty.
  Location At;
  uint64_t Size = 0;
  Verdict Is = Verdict::Keeps;
  bool IsExcepted = false;
  bool IsKnown = false; ///< It is excepted since a baseline has it.
  bool IsByFpchain = false;
  std::vector<ReportedFinding> Findings; ///< The worst first.
};

/// Excepted functions count only as such.
struct Tally {
  std::array<size_t, 4> ByVerdict = {};
  size_t TransparentCallers = 0, Excepted = 0, NotByFpchain = 0, Total = 0;

  size_t operator[](Verdict V) const { return ByVerdict[size_t(V)]; }
  bool fails(bool Strict) const {
    return (*this)[Verdict::Breaks] ||
           (Strict && ((*this)[Verdict::Undecided] || TransparentCallers));
  }
};

struct FileResult {
  std::string Path, NeededBy;
  llvm::StringRef Target, Layout;
  std::vector<ReportedFunction> Functions;
  std::string Error; ///< Why the file, or a member of it, was not checked.
  bool ErrorIsKnown = false;

  Tally tally() const;
  bool hasNewError() const { return !Error.empty() && !ErrorIsKnown; }
  /// Whether anything in it was checked.
  bool isChecked() const { return Error.empty() || !Functions.empty(); }
};

/// Without --all, the text shows this many functions of a file.
constexpr size_t ShownFunctions = 10;

/// The order of a report: the worst first, and of equals the largest.
bool isWorse(const ReportedFunction &, const ReportedFunction &);

void printText(llvm::raw_ostream &, llvm::ArrayRef<FileResult>, bool ShowAll,
               bool ShowOrigin);
void printJson(llvm::raw_ostream &, llvm::ArrayRef<FileResult>, bool Strict);

} // namespace fpchain::check

#endif
