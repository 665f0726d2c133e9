// What the environment asks of the sampler, and which file a process writes.
#ifndef FPCHAIN_RUNTIME_PROFILE_SETTINGS_H
#define FPCHAIN_RUNTIME_PROFILE_SETTINGS_H

#include "Writer.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Sets the signal, the rate and the kind of clock in Shared.
void readClockSettings();

/// The names of the files of one run.
class FileNames {
public:
  /// Begins a run in this process. A relative name is taken from here and now.
  void begin(const char *Name);
  /// Begins a run, or joins the one that FPCHAIN_OUTPUT says is under way.
  void readEnvironment();
  void noteFork() { Forked = true; }
  /// Async-signal-safe.
  void choose(Destination &Where) const;

private:
  Path Folder; // empty, or with a final slash
  Path Pattern;
  /// How this process came by the run, if it did not begin it.
  bool Inherited, Forked;
};

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
