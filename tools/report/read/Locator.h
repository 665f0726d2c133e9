// Turns an address of a process, or of the kernel, into a place in a module.
#ifndef FPCHAIN_TOOLS_REPORT_LOCATOR_H
#define FPCHAIN_TOOLS_REPORT_LOCATOR_H

#include "PerfFile.h"
#include "Processes.h"
#include "ProfileBuilder.h"
#include "Replaced.h"

namespace fpchain::report {

class Locator {
public:
  Locator(const PerfFile &File, ProfileBuilder &Builder);

  /// Takes in an MMAP or MMAP2 record. Returns false if it is malformed.
  bool map(const Record &R);

  /// \p Owner is Tasks[Pid].
  uint32_t inProcess(uint32_t Pid, Process &Owner, uint64_t Address,
                     bool IsReturnAddress);
  uint32_t inKernel(uint64_t Address, bool IsReturnAddress) {
    return Builder.location(KernelModule, Address, IsReturnAddress);
  }

  /// A number that changes whenever the mappings of \p Owner do.
  uint32_t versionOf(Process &Owner) {
    return Owner.Version ? Owner.Version : Owner.Version = ++LastVersion;
  }

  Processes Tasks;
  ModulesByPath KnownByPath;

private:
  /// A program's stacks are made of the same few thousand addresses, and a
  /// cache of them spares two searches for each frame.
  struct RecentAddress {
    uint64_t Address;
    uint32_t Tag, Location;
  };

  uint32_t locateAnew(uint32_t Pid, Process &Owner, uint64_t Address,
                      bool IsReturnAddress);

  const PerfFile &File;
  ProfileBuilder &Builder;
  uint32_t KernelModule;
  std::vector<RecentAddress> Recent;
  uint32_t LastVersion = 0;
};

} // namespace fpchain::report

#endif
