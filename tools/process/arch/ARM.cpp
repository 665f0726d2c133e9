#include "process/Abi.h"

#include <elf.h>

namespace fpchain::process {

/// The kernel decides on a restart before the stop, so this goes back to the
/// svc instruction itself.
static bool restartSvc(RegisterSet &Set, const BlockedCall &Call) {
  constexpr size_t Number = 7, Pc = 15, Cpsr = 16, FirstArgument = 17;
  constexpr uint32_t ThumbState = 1 << 5;
  constexpr long Close = 6;
  // An interrupt leaves -1 as the first argument.
  if (Set.get<int32_t>(0) != -EINTR || Call.Number == Close ||
      Set.get<int32_t>(Number) != Call.Number ||
      Set.get<int32_t>(FirstArgument) == -1 || Set.get<uint32_t>(Pc) != Call.Pc)
    return false;
  Set.set(0, Set.get<uint32_t>(FirstArgument));
  Set.set<uint32_t>(Pc,
                    Call.Pc - (Set.get<uint32_t>(Cpsr) & ThumbState ? 2 : 4));
  return true;
}

static Word readTpidruro(const RegisterSet &, std::string_view Note) {
  uint32_t Value = 0;
  Note.copy(reinterpret_cast<char *>(&Value), sizeof Value);
  return Value;
}

const Abi ARM = {
    EM_ARM,
    FPCHAIN_LAYOUT_ARM_APCS,
    18 * sizeof(uint32_t),
    NT_ARM_TLS,
    readTpidruro,
    restartSvc,
    {/*restart_syscall*/ 0, /*read*/ 3, /*pause*/ 29, /*wait4*/ 114,
     /*_newselect*/ 142, /*flock*/ 143, /*nanosleep*/ 162, /*poll*/ 168,
     /*rt_sigsuspend*/ 179, /*futex*/ 240, /*clock_nanosleep*/ 265,
     /*waitid*/ 280, /*accept*/ 285, /*pselect6*/ 335, /*ppoll*/ 336,
     /*accept4*/ 366, /*clock_nanosleep_time64*/ 407, /*futex_time64*/ 422},
    {252, 346},
    nullptr};

} // namespace fpchain::process
