// What the full command lends to probes: LLVM's demanglers and debug files.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_LLVM_DEBUGREADER_H
#define FPCHAIN_TOOLS_RECORD_PROBE_LLVM_DEBUGREADER_H

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace fpchain::record {

class FunctionName;

struct FunctionSymbol {
  std::string Name;
  uint64_t Address;
  bool IsIfunc;
  uint64_t Size;
};

struct DebugReader {
  std::string (*Demangle)(const std::string &Symbol);
  /// Adds those of a stripped file's debug file.
  void (*AddSymbols)(const std::string &Path, std::vector<FunctionSymbol> &To);
  /// A few of the functions into which this one, or an alias, was inlined.
  std::set<std::string> (*FindInliners)(const std::string &Path,
                                        const FunctionName &Name,
                                        const std::set<std::string> &Aliases);
};

/// The static recorder lacks it.
extern const DebugReader LlvmDebugReader;

} // namespace fpchain::record

#endif
