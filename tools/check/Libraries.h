// Finds the libraries that a program loads, by the dynamic loader's rules but
// without running it: ldd would run code of the file's choosing, and cannot
// read another architecture's.
#ifndef FPCHAIN_TOOLS_CHECK_LIBRARIES_H
#define FPCHAIN_TOOLS_CHECK_LIBRARIES_H

#include "check/binary/Image.h"

namespace fpchain::check {

/// A file in the process, and the one that asked for it.
struct LoadedFile {
  std::string Path, Name;
  LoaderInfo Loader;
  const LoadedFile *Parent = nullptr;
};

class LibraryFinder {
public:
  LibraryFinder(const Target &Arch, const LoadedFile &Program,
                llvm::StringRef Sysroot);

  std::optional<std::string> find(llvm::StringRef Name,
                                  const LoadedFile &For) const;

private:
  void readConfiguration(const std::string &Path, unsigned Depth);
  void addSearchPath(std::vector<std::string> &To, llvm::StringRef List,
                     const LoadedFile &Owner) const;
  std::string expand(llvm::StringRef Path, const LoadedFile &Owner) const;
  std::optional<std::string> suitable(const std::string &Path) const;

  const Target &Arch;
  const LoadedFile &Program;
  std::string Sysroot;
  std::vector<std::string> SystemFolders;
};

} // namespace fpchain::check

#endif
