// What the walker keeps for each thread: the bounds of its stack, the fibers
// that it has entered, and its interpreted frames.
#ifndef FPCHAIN_WALK_THREAD_H
#define FPCHAIN_WALK_THREAD_H

#include "fpchain/walk.h"
#include "walk/Root.h"

#pragma GCC visibility push(hidden)

namespace fpchain::walk {

/// Only the thread and its signal handlers use this.
struct ThreadState {
  /// The part of the thread's own stack that was found readable. Other stacks
  /// can be unmapped at any time, so nothing about them outlasts a walk.
  Span Stack;
  /// The stack does not reach down to this address.
  Word Floor = 0;
  ThreadLinks Links;
  Root Start;
};

// Unlike thread_local, __thread is never reached through a wrapper function.
extern __thread ThreadState ThisThread;

/// Any memory, at no cost where the calling thread knows that it is readable.
class OwnStacks final : public Reader {
public:
  bool view(Span Wanted, Bytes &Window) override;
};

extern OwnStacks ThisThreadsStacks;

inline Memory liveMemory() { return {{ThisThread.Stack}, &ThisThreadsStacks}; }

} // namespace fpchain::walk

#pragma GCC visibility pop

#endif
