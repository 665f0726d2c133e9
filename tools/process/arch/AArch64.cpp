#include "process/Abi.h"

#include <elf.h>

namespace fpchain::process {

/// The kernel decides on a restart before the stop, and by then has forgotten
/// the call and its first argument. So Call must have been read earlier.
static bool restart(RegisterSet &Set, const BlockedCall &Call) {
  constexpr size_t Number = 8, Sp = 31, Pc = 32;
  constexpr long Close = 57;
  if (Set.get<int64_t>(0) != -EINTR || Call.Number == Close ||
      Set.get<int64_t>(Number) != Call.Number ||
      Set.get<uint64_t>(Sp) != Call.Sp || Set.get<uint64_t>(Pc) != Call.Pc)
    return false;
  Set.set(0, Call.Arguments[0]);
  Set.set(Pc, Call.Pc - 4);
  return true;
}

static Word readTpidr(const RegisterSet &, std::string_view Note) {
  uint64_t Value = 0;
  Note.copy(reinterpret_cast<char *>(&Value), sizeof Value);
  return Value;
}

const Abi AArch64 = {
    EM_AARCH64,
    FPCHAIN_LAYOUT_AARCH64,
    34 * sizeof(uint64_t),
    NT_ARM_TLS,
    readTpidr,
    restart,
    {/*flock*/ 32, /*read*/ 63, /*pselect6*/ 72, /*ppoll*/ 73, /*waitid*/ 95,
     /*futex*/ 98, /*nanosleep*/ 101, /*clock_nanosleep*/ 115,
     /*restart_syscall*/ 128, /*rt_sigsuspend*/ 133, /*accept*/ 202,
     /*accept4*/ 242, /*wait4*/ 260},
    {22},
    nullptr};

} // namespace fpchain::process
