// Unwinds the copies of stacks that `perf record --call-graph dwarf` takes. The
// walk is the recorder's; the mappings and the files come from the profile.
#ifndef FPCHAIN_TOOLS_REPORT_COPIES_H
#define FPCHAIN_TOOLS_REPORT_COPIES_H

#include "PerfFile.h"
#include "Processes.h"
#include "names/Binaries.h"
#include "process/AddressSpace.h"

namespace fpchain::report {

class Copies {
public:
  Copies(const Profile &P, const DebugSearch &Search)
      : P(P), Files(Search, /*IsQuiet=*/true) {}

  /// \p Mask is the event's sample_regs_user. The stack has no frames if the
  /// sample lacks the pc or sp, or if no file tells the target.
  process::Stack unwind(const Process &Owner, const PerfSample &S,
                        uint64_t Mask);

private:
  process::AddressSpace &spaceOf(const Process &Owner);
  void map(process::AddressSpace &Space, const Mapping &M);

  const Profile &P;
  Binaries Files;
  std::map<const Binary *, process::ObjectFile::Pointer> Objects;
  /// By Process::CodeVersion, so that a fork shares its parent's.
  std::map<uint64_t, process::AddressSpace> Spaces;
};

} // namespace fpchain::report

#endif
