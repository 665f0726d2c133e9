// An ELF file as it would lie in memory. An object file is given addresses and
// relocated first, so the analysis need not tell it from a linked one.
#ifndef FPCHAIN_TOOLS_CHECK_BINARY_IMAGE_H
#define FPCHAIN_TOOLS_CHECK_BINARY_IMAGE_H

#include "check/targets/Target.h"

#include "llvm/Support/Error.h"
#include <map>

namespace fpchain::check {

struct Range {
  uint64_t Begin = 0, End = 0;
  bool contains(uint64_t Address) const {
    return Address >= Begin && Address < End;
  }
};

/// Sorts Ranges and joins those that touch.
void mergeRanges(std::vector<Range> &Ranges);
/// The one of some merged ranges that contains Address, if any.
const Range *findRange(llvm::ArrayRef<Range> Ranges, uint64_t Address);

/// An allocated section, or a segment if the file has no section headers.
struct Section {
  enum Role : uint8_t { Data, Code, Stubs };

  llvm::StringRef Name;
  uint64_t Address = 0;
  llvm::ArrayRef<uint8_t> Bytes;
  unsigned Index = 0;
  Role Holds = Data;
  bool Writable = false;

  uint64_t end() const { return Address + Bytes.size(); }
  bool contains(uint64_t At) const { return At - Address < Bytes.size(); }
};

/// A name for code.
struct Symbol {
  llvm::StringRef Name;
  uint64_t Pc = 0, Size = 0;
  bool IsFunction = false, IsGlobal = false;
};

/// A function that another file defines.
struct Import {
  llvm::StringRef Name;
  bool IsVersioned = false;
};

/// What the plugin says of a piece of code. It never excuses an instruction.
struct Promise {
  Range Code;
  uint8_t Frames, Layout, Flags;
};

/// What the dynamic loader reads to find the file's libraries.
struct LoaderInfo {
  std::string Interpreter, Name;
  std::optional<std::string> RPath, RunPath;
  std::vector<std::string> Needed;
  bool SkipsDefaultPaths = false;
};

class Image {
public:
  static constexpr char OnlyDebugInformation[] =
      "debug information without the code; check the file that it was split "
      "from";

  /// Symbols also come from DebugFile, if not empty. Both must outlive this.
  static llvm::Expected<Image> load(llvm::StringRef File,
                                    llvm::StringRef DebugFile);
  /// The architecture of the ELF file that begins with Header, if supported.
  static const Target *targetOf(llvm::StringRef Header);

  const Section *sectionAt(uint64_t Address) const;
  bool isCode(uint64_t Address) const;
  /// The integer at Address, as it is after relocation.
  std::optional<uint64_t> read(uint64_t Address, unsigned Bytes) const;
  /// The bytes from Address to the end of its section.
  llvm::ArrayRef<uint8_t> bytesAt(uint64_t Address) const;

  /// The last symbol at or before Address that could contain it.
  const Symbol *symbolAt(uint64_t Address) const;
  bool isFunctionSymbol(uint64_t Address) const;
  const Promise *promiseAt(uint64_t Address) const;
  /// The pc of the code at Address, judging by mapping symbols if there are.
  uint64_t pcAt(uint64_t Address, uint64_t End) const;
  /// What the branch at Address is relative to: itself, unless relocated.
  uint64_t branchBase(uint64_t Address) const {
    auto Found = BranchBases.find(Address);
    return Found == BranchBases.end() ? Address : Found->second;
  }

  const Target *Arch = nullptr;
  bool IsRelocatable = false, IsGo = false;
  bool HasFixedAddress = false; ///< An immediate can be an address.

  // These are sorted by address.
  std::vector<Section> Sections;
  std::vector<Symbol> Symbols;
  std::vector<Range> DataInCode;
  std::vector<Promise> Promises;
  std::vector<std::pair<uint64_t, uint64_t>> RelocatedWords;
  std::vector<uint64_t> CodePointers; ///< The pcs that data holds.
  std::map<uint64_t, bool> StartsThumb;

  std::map<uint64_t, Import> Imports; ///< By the address that calls go to.
  std::map<uint64_t, uint64_t> BranchBases;
  std::vector<Range> CallFrameTables, ExceptionIndexes;
  uint64_t EntryPc = 0;
  std::vector<uint64_t> Constructors; ///< And destructors; as pcs.
  LoaderInfo Loader;

  /// Holds the sections of an object file, which are relocated in place.
  std::vector<uint8_t> Copy;
};

/// Recognizes a Go program, and takes its symbols from its runtime if need be.
void readGoFunctions(Image &, bool HasSymbols);

/// The string at Offset, or an empty one.
inline llvm::StringRef stringAt(llvm::StringRef Table, uint64_t Offset) {
  return Table.substr(Offset).take_until([](char C) { return !C; });
}

} // namespace fpchain::check

#endif
