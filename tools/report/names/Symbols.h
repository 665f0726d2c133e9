// The sources of names: ELF files, the kernel's list, and a JIT's perf map.
#ifndef FPCHAIN_TOOLS_REPORT_SYMBOLS_H
#define FPCHAIN_TOOLS_REPORT_SYMBOLS_H

#include "Profile.h"

#include "llvm/ADT/SmallVector.h"
#include <memory>

namespace fpchain::report {

struct SymbolOptions {
  std::string Sysroot;
  std::vector<std::string> DebugDirectories;
  std::string Kallsyms;
  bool Inlines = true;
  bool Lines = false;
};

struct SourceFrame {
  std::string Name; ///< As the file spells it, so perhaps mangled.
  std::string File = {};
  uint32_t Line = 0;
};

struct Description {
  /// Outermost first; all but the first were inlined. Empty if unknown.
  llvm::SmallVector<SourceFrame, 4> Frames;
  /// If the code has no symbol, the one that begins where it ends.
  llvm::StringRef Precedes;
};

class Symbols {
public:
  virtual ~Symbols() = default;
  virtual Description describe(const Location &L) = 0;
  virtual bool isProgram() const { return false; }
};

// Each returns null if it has no names to give, and warns if it should have.
std::unique_ptr<Symbols> openElfSymbols(const Module &M,
                                        const SymbolOptions &Options);
std::unique_ptr<Symbols> openKernelSymbols(const Module &M,
                                           const SymbolOptions &Options);
std::unique_ptr<Symbols> openPerfMap(const Module &M,
                                     const SymbolOptions &Options);

/// Gives every location that \p E uses at least one frame.
void symbolize(Profile &P, const Event &E, const SymbolOptions &Options);

/// Demangles C++, Rust and D; other names stay as they are.
std::string demangleSymbol(llvm::StringRef Name);

} // namespace fpchain::report

#endif
