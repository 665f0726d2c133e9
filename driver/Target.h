// What the drivers know of a target.
#ifndef FPCHAIN_DRIVER_TARGET_H
#define FPCHAIN_DRIVER_TARGET_H

#include "Settings.h"
#include "TargetTable.h"

namespace fpchain::driver {

class Target {
public:
  /// \p Triple is empty for the host. \p Width is empty, or a flag like -m32.
  Target(const std::string &Triple, const std::string &Width);

  const std::string &name() const { return Name; }
  bool isSupported() const;
  bool isHost() const;
  bool isApple() const;
  bool isGnuLinux() const;
  /// Whether --arm-record chooses its runtime.
  bool hasSeveralLayouts() const;

  /// The triple by which Debian names this target's toolchain.
  std::string debianTriple() const;
  /// The Debian package that brings its sysroot.
  std::string package() const;
  /// Whether its headers lie where Debian puts them.
  bool hasSystemHeaders(bool ForCXX) const;

  /// Where its libfpchain would lie, or nothing if none is ever built for it.
  std::optional<std::string> runtimeFolder(const std::string &Prefix,
                                           const Settings &S) const;

private:
  std::string Name, Triple;
  const targets::Architecture *Arch;
};

} // namespace fpchain::driver

#endif
