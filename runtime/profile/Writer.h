// The sampler's own thread.
//
// It is made with clone, behind libc's back. A program with one thread thus
// keeps the unlocked paths of malloc and stdio, and ends when its last thread
// does. The writer has a table of file descriptors to itself, so the program
// can neither see nor close the sampler's, and its children inherit none.
#ifndef FPCHAIN_RUNTIME_PROFILE_WRITER_H
#define FPCHAIN_RUNTIME_PROFILE_WRITER_H

#include "Output.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

enum class Command : uint32_t {
  None,
  /// Start sampling into Destination.
  Open,
  Resume,
  Pause,
  /// Pause, close the file and exit.
  Quit
};

struct Destination {
  Path Name;
  OpenMode Mode;
  Spared Spare;
  /// Most children exec or exit at once, and should leave no file behind.
  bool OnFirstSample;
  /// Whether there is no caller to tell of a failure to open it.
  bool Warn;
};

// One thread at a time may call these. They return errno values.
int startWriter();
int runCommand(Command C, const Destination *Where = nullptr);
bool hasWriter();
/// In the child of a fork.
void forgetWriter();

int writerThreadId();

// Both are async-signal-safe.
void wakeWriter();
/// Makes the writer do its rounds soon, but not at once.
void hurryWriter();

/// Parts of the writer's start and rounds, in Isolation.cpp.
bool detachFromProgram(bool SharesTables);
void followCredentials();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
