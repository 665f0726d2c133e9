// The threads that are being sampled.
#ifndef FPCHAIN_RUNTIME_PROFILE_THREADS_H
#define FPCHAIN_RUNTIME_PROFILE_THREADS_H

#include "Ledger.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

struct PythonScratch;

/// It lies just above the two stacks, and is reused for later threads.
struct Thread {
  int Tid;
  Ledger Time;
  /// What the program is told that its signal stack is, while ours stands in.
  stack_t ProgramsSignalStack;

  // The writer's.
  int Event; // a file descriptor or -1
  bool TriedEvent;
  bool Muted; // because the thread has blocked the signal
  uint32_t SignalsSeen;
  Nanoseconds SilentSince; // on its CPU clock, or 0

  /// While a handler of the program's runs on a small stack; see Clocks.h.
  /// Under TableLock.
  struct {
    uintptr_t Frame;    // of the outermost handler, or 0
    int DeferredSignal; // blocked for as long as that runs, or 0
    Nanoseconds Since;  // on the timer's clock
    bool Recent;        // since the writer last looked
  } Hold;
  /// Each side sets its own before it reads the other's.
  std::atomic<bool> RefusesEvent, MayHaveEvent;

  // From the writer to the handler, and back.
  std::atomic<bool> HasEvent;
  std::atomic<bool> Unnamed; // in the current file
  std::atomic<uint32_t> Signals;

  // The handler's. The writer borrows them to settle a debt.
  std::atomic<bool> Busy;
  char Name[ThreadNameBytes];
  size_t Depth;
  uintptr_t OutsideObjects; // as in Sample
  uint16_t Verdict;         // perfdata::SampleMisc
  PythonScratch *Python;    // made at its first use, and kept
  void *Pcs[MaxDepth];
  uint8_t Kinds[MaxDepth];

  /// Whether the address is well within the signal stack. The handler moves
  /// from any other stack to the work stack, of which this is the top.
  bool hasRoomBelow(const void *Address);
  void *workStack() { return this; }

  /// The kernel puts a frame of several KiB on the stack for each signal, which
  /// a small stack may have no room for. So a thread without a usable signal
  /// stack gets one. Takes the thread's setting; returns whether it changed it.
  bool coverSignalStack(stack_t &Setting);
  bool isOwnSignalStack(const stack_t &Setting);

  /// Queues the stack that was captured last.
  void enqueue(Nanoseconds Weight, uint16_t Misc);
};

extern Locked::Lock TableLock;

int countEntries();
/// Null for a free entry.
Thread *threadAt(int Index);

template <class Visitor> void forEachThread(Visitor Visit) {
  for (int I = 0; I != countEntries(); ++I)
    if (Thread *T = threadAt(I))
      Visit(*T);
}

/// Async-signal-safe.
Thread *findThread(int Tid);
/// The same for the calling thread, whose signal stack is \p Setting. If that
/// is the sampler's it names the thread, which saves a system call.
Thread *findCallingThread(const stack_t &Setting);

/// Starts sampling the calling thread at once.
void enterThread();

/// sigaltstack, with the sampler's own stack hidden. Returns an errno value.
int swapSignalStack(const stack_t *New, stack_t *Old);

/// In the child of a fork, which has none of the clocks.
void forgetThreads();

// The rest is for the writer.

/// Adds the threads that did not enter by themselves, and returns how many
/// threads there are, or 0 if /proc does not say.
int discoverThreads();
int countKnownThreads();
void removeExitedThreads();
void forgetThreadNames();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
