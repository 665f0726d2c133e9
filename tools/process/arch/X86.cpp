// x86-64 and i386.
#include "process/Abi.h"

#include <elf.h>

namespace fpchain::process {

/// The kernel decides on a restart after the stop, by the result. With this one
/// it restarts the call unless a handler runs, and then gives EINTR.
constexpr int RestartUnlessHandled = 514; // ERESTARTNOHAND

template <class Signed, size_t Result, size_t CallNumber, long Close>
static bool restart(RegisterSet &Set, const BlockedCall &) {
  // A close that failed has still released its descriptor.
  auto Number = Set.get<Signed>(CallNumber);
  if (Number < 0 || Number == Close || Set.get<Signed>(Result) != -EINTR)
    return false;
  Set.set<Signed>(Result, -RestartUnlessHandled);
  return true;
}

static Word readFsBase(const RegisterSet &Set, std::string_view) {
  return Set.get<uint64_t>(21);
}

/// The note is a list of struct user_desc, of which gs selects one.
static Word readGsBase(const RegisterSet &Set, std::string_view Note) {
  struct {
    uint32_t Entry, Base, Limit, Flags;
  } Segment;
  for (; Note.size() >= sizeof Segment; Note.remove_prefix(sizeof Segment)) {
    memcpy(&Segment, Note.data(), sizeof Segment);
    if (Segment.Entry == (Set.get<uint32_t>(10) & 0xffff) >> 3)
      return Segment.Base;
  }
  return 0;
}

const Abi X86_64 = {
    EM_X86_64,
    FPCHAIN_LAYOUT_X86_64,
    27 * sizeof(uint64_t),
    0,
    readFsBase,
    restart<int64_t, /*rax*/ 10, /*orig_rax*/ 15, /*close*/ 3>,
    {/*read*/ 0, /*poll*/ 7, /*select*/ 23, /*pause*/ 34, /*nanosleep*/ 35,
     /*accept*/ 43, /*wait4*/ 61, /*flock*/ 73, /*rt_sigsuspend*/ 130,
     /*futex*/ 202, /*restart_syscall*/ 219, /*clock_nanosleep*/ 230,
     /*waitid*/ 247, /*pselect6*/ 270, /*ppoll*/ 271, /*accept4*/ 288},
    {232, 281},
    [](RegisterSet &Set) { Set.set<int64_t>(/*rax*/ 10, 0); }};

const Abi I386 = {
    EM_386,
    FPCHAIN_LAYOUT_I386,
    17 * sizeof(uint32_t),
    NT_386_TLS,
    readGsBase,
    restart<int32_t, /*eax*/ 6, /*orig_eax*/ 11, /*close*/ 6>,
    {/*restart_syscall*/ 0, /*read*/ 3, /*waitpid*/ 7, /*pause*/ 29,
     /*wait4*/ 114, /*_newselect*/ 142, /*flock*/ 143, /*nanosleep*/ 162,
     /*poll*/ 168, /*rt_sigsuspend*/ 179, /*futex*/ 240,
     /*clock_nanosleep*/ 267, /*waitid*/ 284, /*pselect6*/ 308, /*ppoll*/ 309,
     /*accept4*/ 364, /*clock_nanosleep_time64*/ 407, /*futex_time64*/ 422},
    {256, 319},
    [](RegisterSet &Set) { Set.set<int32_t>(/*eax*/ 6, 0); }};

} // namespace fpchain::process
