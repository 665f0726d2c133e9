// A command line of rustc, as far as its wrapper needs to understand it.
#ifndef FPCHAIN_DRIVER_RUSTCCOMMAND_H
#define FPCHAIN_DRIVER_RUSTCCOMMAND_H

#include "driver/System.h"

namespace fpchain::driver {

class RustcCommand {
public:
  /// Takes the wrapper's own arguments.
  explicit RustcCommand(const Arguments &Given);

  /// The values of "NAME VALUE" and "NAME=VALUE". For an option of the code
  /// generator, \p Name is like "-Cextra-filename", however it was spelt.
  Arguments values(const std::string &Name) const;
  /// The last of them, or nothing.
  std::string value(const std::string &Name) const;

  bool asksVerboseVersion() const;
  /// Whether rustc will stop when it has answered.
  bool onlyAsks() const;
  /// Where it writes the files that the crate depends on.
  std::string dependencyFile() const;

  /// rustc, and the wrappers in front of it.
  Arguments Compiler;
  /// Its arguments as they were given.
  Arguments Rest;

private:
  /// The same, with argument files read and -C joined to its value.
  Arguments Expanded;
};

} // namespace fpchain::driver

#endif
