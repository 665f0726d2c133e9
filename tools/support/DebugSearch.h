// Where the user has said that another machine's files and debug files are.
#ifndef FPCHAIN_TOOLS_SUPPORT_DEBUGSEARCH_H
#define FPCHAIN_TOOLS_SUPPORT_DEBUGSEARCH_H

#include <string>
#include <vector>

namespace fpchain {

struct DebugSearch {
  std::string Sysroot;
  std::vector<std::string> DebugDirectories; ///< Before /usr/lib/debug.

  /// Every root of debug files, in the order of the search.
  std::vector<std::string> roots() const;
};

} // namespace fpchain

#endif
