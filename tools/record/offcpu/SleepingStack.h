// A copy of the stack of a thread that sleeps in a system call.
#ifndef FPCHAIN_TOOLS_RECORD_OFFCPU_SLEEPINGSTACK_H
#define FPCHAIN_TOOLS_RECORD_OFFCPU_SLEEPINGSTACK_H

#include "process/LiveMemory.h"
#include "record/Tasks.h"

namespace fpchain::record {

struct SleepingStack {
  SleepingStack(pid_t Tid, const BlockedCall &Call)
      : Call(Call), Bytes(readMemory(Tid, Call.Sp, 512 << 10)) {}

  /// Whether the thread sleeps under the same callers now. An equal sp and pc
  /// do not show that, since two callers may have frames of one size. Other
  /// threads may write to its variables, so only addresses of code count.
  bool isStillAt(const Process &P, pid_t Tid, const BlockedCall &Now) const {
    if (Now.Sp != Call.Sp || Now.Pc != Call.Pc)
      return false;
    std::string Fresh = readMemory(Tid, Call.Sp, Bytes.size());
    if (Fresh.size() != Bytes.size())
      return false;
    size_t Step = P.Space.machine().WordBytes;
    for (size_t At = 0; At + Step <= Bytes.size(); At += Step) {
      Word Old = 0;
      memcpy(&Old, &Bytes[At], Step);
      if (memcmp(&Old, &Fresh[At], Step) != 0 && P.Space.find(Old))
        return false;
    }
    return true;
  }

  BlockedCall Call;
  /// From sp upwards.
  std::string Bytes;
};

} // namespace fpchain::record

#endif
