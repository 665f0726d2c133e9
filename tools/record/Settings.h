// What the user asked `fpchain record` for.
#ifndef FPCHAIN_TOOLS_RECORD_SETTINGS_H
#define FPCHAIN_TOOLS_RECORD_SETTINGS_H

#include "process/System.h"

#include <vector>

namespace fpchain::record {

using namespace process;

enum class EngineKind { Auto, Copy, Stop, Bpf, Signal };

enum class ProbeKind { Auto, Uprobe, Breakpoint, Ptrace };

inline std::string nameOf(ProbeKind Kind) {
  constexpr const char *Names[] = {"auto", "uprobe", "breakpoint", "ptrace"};
  return Names[int(Kind)];
}

struct DebugReader;

struct Settings {
  /// %p stands for the process id.
  std::string Output;
  EngineKind Engine = EngineKind::Auto;
  unsigned Hz = 0;
  /// Zero for no limit.
  Nanoseconds Duration = 0;
  bool OffCpu = false;
  /// Print what the bpf engine's walker costs.
  bool Statistics = false;

  /// The functions whose calls are recorded, in place of time.
  std::vector<std::string> At;
  ProbeKind Probe = ProbeKind::Auto;
  /// It may be null.
  const DebugReader *Debug = nullptr;

  /// Either a process that is running, or a command and its program's path.
  pid_t Pid = 0;
  std::vector<std::string> Command;
  std::string Program;

  /// Gets the path of each file that has samples, to keep its names for after a
  /// rebuild. It may be null.
  void (*KeepFile)(const std::string &Path) = nullptr;

  Nanoseconds period() const { return Second / Hz; }
};

/// The whole command. Takes the arguments after its name.
int runRecord(const std::vector<const char *> &Args, Settings Asked = {});

} // namespace fpchain::record

#endif
