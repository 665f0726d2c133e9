// The flags that fpchain adds to clang's.
#ifndef FPCHAIN_DRIVER_SETTINGS_H
#define FPCHAIN_DRIVER_SETTINGS_H

#include "System.h"

namespace fpchain::driver {

struct Settings {
  // Empty stands for the plugin's default.
  std::string Frames, ArmRecord, Asm;
  /// Empty stands for "system".
  std::string Unwinder;
  bool Profile = false;
  bool StaticRuntime = false;
  bool LinkCheck = true;

  /// Takes \p Arg if it is one of ours. A later flag overrides an earlier one.
  bool parse(const std::string &Arg);
  /// Why a flag was wrong; empty if none was.
  std::string Error;

  /// The flags that parse() turns into these settings.
  Arguments driverFlags() const;
  /// The plugin's options.
  Arguments pluginFlags() const;
  /// The same, for clang's compile jobs alone. A bare -mllvm also reaches the
  /// assembler and the linker, which have not loaded the plugin by then.
  Arguments clangFlags() const;
  /// The same, through the environment, for hosts that cannot parse them.
  void exportPluginFlags() const;
};

/// The arguments in FPCHAIN_FLAGS. Dies if one of fpchain's is wrong.
Arguments flagsFromEnvironment();

/// Describes the flags, for --help.
extern const char *const SettingsHelp;

} // namespace fpchain::driver

#endif
