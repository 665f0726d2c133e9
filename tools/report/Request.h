// The command line of `fpchain report`.
#ifndef FPCHAIN_TOOLS_REPORT_REQUEST_H
#define FPCHAIN_TOOLS_REPORT_REQUEST_H

#include "Filter.h"
#include "Load.h"

#include <optional>

namespace fpchain::report {

enum class Format : uint8_t { Text, Folded, Pprof, Html };

struct Request {
  std::vector<std::string> Inputs, Bases;
  bool WithChildren = false;
  std::string Output = "-";
  Format Kind = Format::Text;
  std::string EventName, Callers;
  unsigned Top = 10;
  Filter Keep;
  LoadOptions Loading;

  /// Returns the exit status if it has printed the usage or an error.
  std::optional<int> parse(llvm::ArrayRef<const char *> Args);
};

} // namespace fpchain::report

#endif
