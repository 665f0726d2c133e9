// What each process had mapped and each thread was called, at the moment that
// the reader has come to.
#ifndef FPCHAIN_TOOLS_REPORT_PROCESSES_H
#define FPCHAIN_TOOLS_REPORT_PROCESSES_H

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

namespace fpchain::report {

struct Mapping {
  uint64_t Start, End, FileOffset;
  std::optional<uint32_t> Module; ///< None if no file backs it.
  bool IsCode;
};

class Process {
public:
  const Mapping *find(uint64_t Address) const;
  /// The executable mappings; those of the program come first.
  std::vector<const Mapping *> code() const;

  uint32_t ParentPid = 0; ///< 0 once it has left its parent's memory.
  std::optional<uint32_t> AnonymousModule, BytecodeModule;
  /// The reader's name for the present mappings. Any change resets it to 0.
  uint32_t Version = 0;
  /// Equal for processes that have mapped the same code.
  uint64_t CodeVersion = 0;

private:
  friend class Processes;
  using AddressSpace = std::map<uint64_t, Mapping>; // by end

  /// Shared with its parent until either maps something.
  std::shared_ptr<AddressSpace> Space;
  /// The first module mapped as code since an exec.
  std::optional<uint32_t> Program;
  bool HasExited = false;
};

class Processes {
public:
  Process &operator[](uint32_t Pid) { return ByPid[Pid]; }

  /// Replaces whatever \p M overlaps: perf does not record munmap.
  void map(uint32_t Pid, const Mapping &M);
  void fork(uint32_t ParentPid, uint32_t Pid);
  void exec(uint32_t Pid);
  void exit(uint32_t Pid);

  /// The ids of names, in the profile's strings.
  std::unordered_map<uint32_t, uint32_t> ThreadNames;

  /// Whether there is more to keep track of than any real machine has.
  bool isFull() const;

private:
  void release(Process &P);

  std::unordered_map<uint32_t, Process> ByPid;
  std::vector<uint32_t> Exited;
  size_t NumMappings = 0;
  uint64_t LastCodeVersion = 0;
};

} // namespace fpchain::report

#endif
