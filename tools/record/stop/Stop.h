// The `stop` engine. Each thread's clock sends it a signal. We trace the
// thread, so it stops there; we walk its memory, cancel the signal and let it
// go on.
//
// The clock runs only outside the kernel, so the signal interrupts no system
// call. It is one that does nothing by default, so the program lives if we die.
// SIGTRAP would kill it, and PTRACE_INTERRUPT makes epoll_wait fail.
#ifndef FPCHAIN_TOOLS_RECORD_STOP_STOP_H
#define FPCHAIN_TOOLS_RECORD_STOP_STOP_H

#include "record/Engine.h"

namespace fpchain::record {

std::unique_ptr<Engine> makeStopEngine(Session &S);

} // namespace fpchain::record

#endif
