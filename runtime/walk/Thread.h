// What the walker keeps for each thread: the bounds of its stack, the fibers
// that it has entered, and its interpreted frames.
#ifndef FPCHAIN_WALK_THREAD_H
#define FPCHAIN_WALK_THREAD_H

#include "fpchain/walk.h"
#include "walk/Memory.h"
#include "walk/Root.h"

namespace fpchain::walk {

/// The contents of a struct fpchain_fiber.
struct [[gnu::may_alias]] Fiber {
  /// The frame of fpchain_enter_fiber. It is gone, so its record is kept here.
  struct Link {
    Word Pc, Fp;
    Word CallerPc, CallerFp;
  };

  Span Stack;
  Link Resumer;
  Fiber *Outer;
  fpchain_frame *Frames;
};

/// Only the thread and its signal handlers use this.
struct ThreadState {
  /// The part of the thread's own stack that was found readable. Other stacks
  /// can be unmapped at any time, so nothing about them outlasts a walk.
  Span Stack;
  /// The stack does not reach down to this address.
  Word Floor = 0;
  Fiber *Innermost = nullptr;
  fpchain_frame *Frames = nullptr;
  Root Start;

  const Fiber *fiberAt(Word Address) const {
    const Fiber *F = Innermost;
    while (F && !F->Stack.contains(Address, 0))
      F = F->Outer;
    return F;
  }
};

// Unlike thread_local, __thread is never reached through a wrapper function.
extern __thread ThreadState ThisThread;

/// Asks the kernel whether the page of \p Address can be read.
bool isReadable(Word Address);

/// A Memory::Finder for the calling thread.
bool findReadable(Span Wanted, Span &Window);

inline Memory liveMemory() { return {ThisThread.Stack, findReadable}; }

} // namespace fpchain::walk

#endif
