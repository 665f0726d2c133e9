// The registers of a traced thread, and a brief stop of any thread.
#ifndef FPCHAIN_TOOLS_PROCESS_PTRACE_H
#define FPCHAIN_TOOLS_PROCESS_PTRACE_H

#include "process/Abi.h"

#include <csignal>
#include <functional>

namespace fpchain::process {

/// The signal of a stop at a system call, with PTRACE_O_TRACESYSGOOD.
constexpr int SystemCallStop = SIGTRAP | 0x80;

/// One set of a stopped thread's registers. Empty if it has no such set.
std::string readNote(pid_t Tid, unsigned Type);

/// Nothing unless the calling thread traces Tid, and that is stopped.
std::optional<StoppedThread> readStoppedThread(pid_t Tid);

bool writeRegisters(pid_t Tid, const RegisterSet &Set);

/// Whether a stopped thread is between two instructions with no signal or
/// event to report, and whether job control has put it there.
bool isInterrupted(pid_t Tid);
bool isSuspended(pid_t Tid);

/// Undoes the EINTR that a stop has caused, and returns whether there was one.
/// Before is the call as it was read before the stop; AArch64 can do nothing
/// without it.
bool restartCall(pid_t Tid, std::optional<BlockedCall> Before = {});

/// Stops a thread for as long as Look takes, and restarts the call that this
/// interrupts. It may be untraced, or traced by the calling thread's Tracer.
/// Returns 0 or an errno value: ETIMEDOUT if the thread sleeps on beyond
/// Patience, as one does that waits for a disk.
int pauseThread(pid_t Tid, Nanoseconds Patience,
                const std::function<void(const StoppedThread &)> &Look);

} // namespace fpchain::process

#endif
