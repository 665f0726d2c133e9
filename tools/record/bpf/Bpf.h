// The `bpf` engine. A program in the kernel walks the stack at each sample, and
// the thread runs on.
//
//   kernel/     that program
//   Program     loads it, and fills its maps
//   Table       turns a file's unwind tables into its rows
//   Modules     keeps a table in the kernel for each build id
//   Follower    keeps a process's regions there, and reads its stacks
#ifndef FPCHAIN_TOOLS_RECORD_BPF_BPF_H
#define FPCHAIN_TOOLS_RECORD_BPF_BPF_H

#include "record/Engine.h"

namespace fpchain::record {

/// Throws a Failure that says what is missing. With --off-cpu it sets
/// SwitchProgram, which an EventSet may use for as long as the engine lives.
std::unique_ptr<Engine> makeBpfEngine(Session &S, int &SwitchProgram);

} // namespace fpchain::record

#endif
