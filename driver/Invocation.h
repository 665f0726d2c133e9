// A command line of fpchain-cc, taken apart.
//
// The driver does not work out whether clang will link, nor what. It names
// fpchain-ld as the linker and lets clang decide. That program sees the real
// link, temporary objects included, and learns the rest from the environment.
#ifndef FPCHAIN_DRIVER_INVOCATION_H
#define FPCHAIN_DRIVER_INVOCATION_H

#include "Target.h"

namespace fpchain::driver {

/// Carries Invocation::forLinker() from fpchain-cc to fpchain-ld.
constexpr const char *InvocationVariable = "FPCHAIN_INVOCATION";

struct Invocation {
  explicit Invocation(const Arguments &Args);

  /// The arguments that rebuild all that fpchain-ld needs of this object, and
  /// that name \p Compiler as the launched program.
  Arguments forLinker(const std::string &Compiler) const;
  /// The clang or flang among the launched words, if their names show one.
  std::string launchedCompiler() const;
  bool choosesLinker() const { return !(UseLinker + LinkerPath).empty(); }
  Target target() const { return {Triple, Width}; }

  Settings Own;
  /// The program after --launch, which runs in place of clang.
  std::string Launched;
  /// Everything but fpchain's flags, and but the inputs after a "--".
  Arguments ClangArgs;
  /// A "--" and what follows it, or a last option that lacks its value.
  /// Nothing can be added after either.
  Arguments Tail;

  std::string Triple, Width, Sysroot;
  /// The values of -fuse-ld= and --ld-path=.
  std::string UseLinker, LinkerPath;
  /// The options that change where clang looks for a linker or a C library.
  Arguments SearchArgs;
  /// An input that clang would have GCC compile, as it does Fortran and Ada.
  std::string ForeignSource;
  /// The value of the last -x.
  std::string Language;
  bool HasConfigFile = false;
  /// The -fembed-bitcode option of such a file, if it has one.
  std::string ConfiguredEmbedding;
  bool UsesLTO = false;
  bool OnlyPreprocesses = false;
  bool WantsHelp = false;
};

} // namespace fpchain::driver

#endif
