// Finds LLVM's programs, and says which of them can load the plugin.
#ifndef FPCHAIN_DRIVER_TOOLCHAIN_H
#define FPCHAIN_DRIVER_TOOLCHAIN_H

#include "System.h"

namespace fpchain::driver {

/// FPCHAIN_CLANG, or else the clang that fpchain was built for.
std::string findClang();
/// FPCHAIN_FLANG, or else the flang beside findClang().
std::string findFlang();
/// Where LLVM's program \p Name lies if it was installed with \p Compiler.
std::string besideCompiler(const std::string &Compiler, const char *Name);
/// Whether a program's name says that it is flang, or a driver of it.
bool isNamedFlang(const std::string &Program);

/// What the first line of a program's --version says.
struct Version {
  explicit Version(Arguments Command);

  std::string Line;
  /// "clang", "flang" or "lld", and its LLVM. Both are empty for all else.
  std::string Program, Major;
};

/// The files of an installation's plugin: the loader that every host is given,
/// and beside it a plugin for each version of LLVM.
class Plugin {
public:
  /// Dies if the installation under \p Prefix has lost its plugin.
  explicit Plugin(const std::string &Prefix);

  const std::string &path() const { return Path; }
  Arguments files() const;
  bool fits(const std::string &Major) const { return has(majors(), Major); }
  /// For a message: "21 or 22".
  std::string choices() const;

  /// A word that changes with any of the files, and with FPCHAIN_PLUGIN_FLAGS.
  /// No cache sees those by itself, so each must be made to hash this.
  std::string cacheKey(const std::string &More = "") const;
  /// The arguments that load it into clang.
  Arguments clangFlags() const;
  /// The arguments that load it into lld, and keep ThinLTO's cache right.
  Arguments linkerFlags() const;

private:
  Arguments majors() const;

  std::string Path;
};

/// The size and the time of a file.
std::string identityOf(const std::string &Path);

} // namespace fpchain::driver

#endif
