// What the tools use of LLVM that is spelled differently in each version.
#ifndef FPCHAIN_COMPAT_TOOLS_H
#define FPCHAIN_COMPAT_TOOLS_H

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/TargetParser/Triple.h"

namespace fpchain::compat {

#if LLVM_VERSION_MAJOR >= 22
/// How llvm::Target's factories take a triple.
inline llvm::Triple forFactory(const llvm::Triple &T) { return T; }

using llvm::StringSwitch;
#else
inline llvm::StringRef forFactory(const llvm::Triple &T) { return T.str(); }

/// LLVM 21's takes no list of cases, and 22 deprecates the form that it takes.
template <typename T> class StringSwitch {
public:
  explicit StringSwitch(llvm::StringRef Text) : Switch(Text) {}

  StringSwitch &Case(llvm::StringLiteral Text, T Value) {
    return Cases({Text}, Value);
  }
  StringSwitch &Cases(std::initializer_list<llvm::StringLiteral> Texts,
                      T Value) {
    for (llvm::StringLiteral Text : Texts)
      Switch.Case(Text, Value);
    return *this;
  }
  StringSwitch &StartsWith(llvm::StringLiteral Text, T Value) {
    Switch.StartsWith(Text, Value);
    return *this;
  }
  T Default(T Value) { return Switch.Default(Value); }

private:
  llvm::StringSwitch<T> Switch;
};
#endif

} // namespace fpchain::compat

#endif
