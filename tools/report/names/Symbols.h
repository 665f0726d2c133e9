// Names a place in a module: from its ELF file, the kernel's list of symbols,
// or a JIT's perf map.
#ifndef FPCHAIN_TOOLS_REPORT_SYMBOLS_H
#define FPCHAIN_TOOLS_REPORT_SYMBOLS_H

#include "Profile.h"
#include "support/DebugSearch.h"

#include "llvm/ADT/SmallVector.h"
#include <memory>

namespace fpchain::report {

struct Binary;
class Binaries;

struct SymbolOptions : DebugSearch {
  std::string Kallsyms;
  /// For a process id, the places of its perf map that come before /tmp.
  std::function<std::vector<std::string>(uint32_t Pid)> OwnPerfMaps;
  bool Inlines = true;
  bool Lines = false;
};

struct SourceFrame {
  std::string Name; ///< As the file spells it; see demangleSymbol.
  std::string File = {};
  uint32_t Line = 0;
};

struct Description {
  /// Outermost first; all but the first were inlined. Empty if unknown.
  llvm::SmallVector<SourceFrame, 4> Frames;
  /// If the code has no symbol, the one that begins where it ends.
  llvm::StringRef Precedes;
  std::string Library; ///< Without its folder.
  Function::KindType Kind = Function::Library;
};

/// One source of names.
class Symbols {
public:
  virtual ~Symbols() = default;
  /// Fills in the frames, and Precedes.
  virtual Description describe(uint64_t Offset, bool IsReturnAddress) = 0;
};

// The last two return null if they have no names to give.
std::unique_ptr<Symbols> openElfSymbols(const Binary &, const SymbolOptions &);
std::unique_ptr<Symbols> openKernelSymbols(const Module &,
                                           const SymbolOptions &);
std::unique_ptr<Symbols> openPerfMap(uint32_t Pid, const SymbolOptions &);

/// Opens each source once, when it is first needed, and warns if it cannot.
class Symbolizer {
public:
  explicit Symbolizer(const SymbolOptions &Options);
  ~Symbolizer();

  /// \p Offset is one in the file of \p M, or else an address.
  Description describe(const Module &M, uint64_t Offset, bool IsReturnAddress);

  /// Frees the symbols and debug information of the files read so far.
  void release() { OfFiles.clear(); }
  Binaries &files() { return *Files; }

private:
  Description describeInFile(const Module &, uint64_t, bool IsReturnAddress);

  const SymbolOptions &Options;
  std::unique_ptr<Binaries> Files;
  std::map<const Binary *, std::unique_ptr<Symbols>> OfFiles;
  std::map<std::pair<uint64_t, std::string>, std::unique_ptr<Symbols>> Kernels;
  std::map<uint32_t, std::unique_ptr<Symbols>> PerfMaps;
};

/// Gives every location that \p Events use at least one frame.
void symbolize(Profile &P, llvm::ArrayRef<Event *> Events, Symbolizer &Names);

/// Demangles C++, Rust, D and Fortran; other names stay as they are.
std::string demangleSymbol(llvm::StringRef Name);

} // namespace fpchain::report

#endif
