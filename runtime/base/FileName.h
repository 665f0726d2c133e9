// The name of a profile. It makes no system call, so the tools use it too.
#ifndef FPCHAIN_RUNTIME_BASE_FILENAME_H
#define FPCHAIN_RUNTIME_BASE_FILENAME_H

#include "base/Text.h"

#pragma GCC visibility push(hidden)

namespace fpchain::base {

/// Appends Pattern to Name, with %p as Pid and %% as a percent sign. Returns
/// whether it had a %p. Name is a Text or any stream.
template <class Stream>
bool expandFileName(Stream &Name, const char *Pattern, int Pid) {
  bool HasPid = false;
  while (*Pattern)
    if (consume(Pattern, "%p")) {
      Name << Pid;
      HasPid = true;
    } else if (consume(Pattern, "%%")) {
      Name << '%';
    } else {
      Name << *Pattern++;
    }
  return HasPid;
}

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
