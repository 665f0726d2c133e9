// Checks one file that the user named, whatever it turns out to be.
#ifndef FPCHAIN_TOOLS_CHECK_INPUT_H
#define FPCHAIN_TOOLS_CHECK_INPUT_H

#include "check/Baseline.h"
#include "check/Exceptions.h"
#include "check/Result.h"
#include "check/Sources.h"
#include "check/binary/Image.h"
#include "support/DebugSearch.h"

namespace fpchain::check {

struct Settings {
  const Exceptions *Accepted = nullptr;
  Baseline *Known = nullptr;
  std::optional<fpchain_layout> Layout; ///< For a target that has several.
  DebugSearch Search;
  bool WantsAllDetails = false; ///< Even of functions that text leaves out.
};

struct CheckedFile {
  FileResult Result;
  // What finding its libraries needs. An archive has no target.
  const Target *Arch = nullptr;
  std::optional<fpchain_layout> Layout;
  bool StatesLayout = false; ///< It has code that fpchain compiled.
  LoaderInfo Loader;
  bool IsLeftOut = false; ///< It lay in a folder, and proved to hold no code.
};

CheckedFile checkFile(const Source &, const Settings &);

/// Checks an ELF file in memory: the one at Path, or that member of it.
CheckedFile checkElf(llvm::StringRef Bytes, llvm::StringRef Path,
                     llvm::StringRef Member, const Settings &);

} // namespace fpchain::check

#endif
