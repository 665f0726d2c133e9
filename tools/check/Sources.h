// Turns what the user named into files: a folder, a Debian package and a
// process each stand for the machine code in them.
#ifndef FPCHAIN_TOOLS_CHECK_SOURCES_H
#define FPCHAIN_TOOLS_CHECK_SOURCES_H

#include <string>
#include <vector>

namespace fpchain::check {

struct Source {
  std::string Path;       ///< Where to read it.
  std::string Name;       ///< What to call it.
  std::string Error = ""; ///< Why there is nothing to read.
  /// It was found in a folder, a package or a process, and not named by itself.
  bool IsFound = false;
};

class Sources {
public:
  Sources() = default;
  Sources(const Sources &) = delete;
  ~Sources();

  void addPath(const std::string &Path);
  /// Returns why that process cannot be read, or nothing.
  std::string addProcess(const std::string &Id);

  std::vector<Source> Files;
  /// Where the folders and packages keep debug files.
  std::vector<std::string> DebugFolders;

private:
  void addFolder(const std::string &Path, const std::string &Name);
  void addPackage(const std::string &Path, const std::string &Name);

  std::vector<std::string> Unpacked;
};

} // namespace fpchain::check

#endif
