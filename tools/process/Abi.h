// What differs between architectures in the kernel's dealings with a thread.
// Each has a file in arch/. All exist on every host, since a core file may come
// from another.
#ifndef FPCHAIN_TOOLS_PROCESS_ABI_H
#define FPCHAIN_TOOLS_PROCESS_ABI_H

#include "process/Proc.h"
#include "unwind/Unwind.h"

namespace fpchain::process {

using formats::Word;

/// The registers of NT_PRSTATUS, which ptrace and core files share.
struct RegisterSet {
  std::string Bytes;

  template <class T> T get(size_t Index) const {
    T Value;
    memcpy(&Value, &Bytes[Index * sizeof(T)], sizeof(T));
    return Value;
  }
  template <class T> void set(size_t Index, T Value) {
    memcpy(&Bytes[Index * sizeof(T)], &Value, sizeof(T));
  }
};

struct Abi {
  unsigned ElfMachine;
  fpchain_layout Layout;
  /// The size of a RegisterSet. No two are equal.
  size_t SetBytes;

  /// The note that holds the thread pointer, or 0, and how to find it.
  unsigned ThreadPointerNote;
  Word (*ThreadPointer)(const RegisterSet &, std::string_view Note);

  /// Most system calls restart by themselves after a stop, but a few fail with
  /// EINTR. This changes the registers of such a thread so that its call runs
  /// again, and returns whether it did.
  bool (*Restart)(RegisterSet &, const BlockedCall &);
  /// The calls that lose nothing by a restart.
  std::vector<long> PatientCalls;
  /// epoll_wait and epoll_pwait, which are such calls if they have no timeout.
  std::vector<long> EpollCalls;
  /// Makes the call of a stopped thread return 0. Null where Restart cannot
  /// work from the registers alone.
  void (*ReturnZero)(RegisterSet &);

  /// In milliseconds, and negative for none. Nothing for any other call.
  std::optional<int> epollTimeout(const BlockedCall &Call) const;
  bool isPatient(const BlockedCall &Call) const;
};

extern const Abi X86_64, I386, AArch64, ARM;

// These return null for an architecture that is not supported.
const Abi *abiOfMachine(unsigned ElfMachine);
const Abi *abiOfSet(const RegisterSet &Set);

/// That of this program, and so of the perf events that it opens.
const Abi &hostAbi();

/// A thread that cannot run.
struct StoppedThread {
  RegisterSet Set;
  Word ThreadPointer = 0;
};

} // namespace fpchain::process

#endif
