// One value of --at, and the symbols that it stands for.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_NAME_H
#define FPCHAIN_TOOLS_RECORD_PROBE_NAME_H

#include "record/Settings.h"
#include "record/probe/llvm/DebugReader.h"

#include <optional>

namespace fpchain::record {

class FunctionName {
public:
  /// Takes NAME or LIBRARY:NAME. Throws a Failure.
  FunctionName(const std::string &Typed, const DebugReader *Debug);

  const std::string &text() const { return Text; }
  /// Empty if any will do.
  const std::string &library() const { return Library; }
  /// The function's own name, without scopes or parameters.
  const std::string &identifier() const { return Identifier; }

  bool mayBeIn(const std::string &Path) const;
  bool matches(std::string_view Symbol) const;

  struct Neighbour {
    /// Up to Typo it is a slip of the hand; beyond, a name that holds this one.
    unsigned Distance;
    std::string Name;
  };
  static constexpr unsigned Typo = 2;
  /// Nothing unless the user may have meant this symbol.
  std::optional<Neighbour> compare(std::string_view Symbol) const;

private:
  std::string demangle(std::string_view Symbol) const;

  std::string Text, Library, LibraryPath, Name, Compact, Identifier;
  const DebugReader *Debug;
};

} // namespace fpchain::record

#endif
