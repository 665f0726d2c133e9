// A quick look at what a link reads, which decides whether it needs lld, the
// runtime or the link check. Most links need none of them.
//
// It reads section headers and symbol names, and it counts every member of an
// archive, whether the linker will pull it in or not. What it cannot read it
// passes over, for the linker to complain of.
#ifndef FPCHAIN_DRIVER_LINKINPUTS_H
#define FPCHAIN_DRIVER_LINKINPUTS_H

#include "driver/System.h"

#include <functional>
#include <set>

namespace fpchain::formats {
class Elf;
} // namespace fpchain::formats

namespace fpchain::driver {

/// Is shown each ELF file, with its path or that of its archive.
using Inspector =
    std::function<void(const std::string &, const formats::Elf &)>;

struct Findings {
  Inspector Inspect;
  /// The files that are or hold LLVM bitcode.
  Arguments Bitcode;
  /// Something refers to a symbol of the runtime's.
  bool UsesRuntime = false;
  /// Something lists symbols with a changed convention.
  bool HasSymbolList = false;
  /// Each enum fpchain_layout that some code has.
  std::set<unsigned> Layouts;
};

struct LinkInputs {
  /// Takes a linker's arguments, with response files expanded.
  explicit LinkInputs(const Arguments &Args, Inspector Inspect = nullptr);

  void scanFile(const std::string &Path, unsigned Depth = 0);

  Findings Found;
  std::string Output = "a.out";
  /// A start file or a system library that the linker will not find.
  std::string MissingSystemFile;
  /// The user links libfpchain: by -lfpchain, or by a path.
  bool NamesRuntime = false, HasRuntimeFile = false;
  /// It names a library of the classic flang, which is not installed.
  bool NeedsClassicFlang = false;
  bool IsStatic = false, IsShared = false, IsRelocatable = false;

private:
  std::string underSysroot(const std::string &Path) const;
  std::string findLibrary(const std::string &Name) const;
  void scanLibrary(const std::string &Name, unsigned Depth);
  void scanArchive(const std::string &Path, std::string_view Data,
                   unsigned Depth);
  void scanScript(const std::string &Path, std::string_view Text,
                  unsigned Depth);

  Arguments Folders;
  std::string Sysroot;
  std::set<std::string> Seen;
  bool WantsArchives = false;
};

/// Adds what one ELF or bitcode file shows. Returns false if it is neither.
bool scanObject(const std::string &Name, std::string_view Data,
                Findings &Found);

} // namespace fpchain::driver

#endif
