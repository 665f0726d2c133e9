// Keeps the sampler still while the program handles a crash.
//
// A crash handler stops the threads that it knows, and may then do anything to
// memory: Redis's overwrites and restores every private anonymous mapping,
// which the sampler's variables and the loader's are in. So the writer flushes,
// stops the clocks, and waits using nothing but its stack, which is a shared
// mapping for that reason. It goes on when the handler has been left, however
// that was.
#ifndef FPCHAIN_RUNTIME_PROFILE_PARKING_H
#define FPCHAIN_RUNTIME_PROFILE_PARKING_H

#include "Sampler.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

inline bool isCrash(int Signal) {
  return Signal == SIGSEGV || Signal == SIGBUS || Signal == SIGILL ||
         Signal == SIGFPE || Signal == SIGABRT;
}

/// Lies at the top of the writer's stack.
struct alignas(16) Parking {
  enum : uint32_t { Idle, Claimed, Asked, Parked };
  std::atomic<uint32_t> State;
  int Tid, Signal, SampleSignal;
  SignalSet Mask; // the handler's
  /// The handler does not block its signal, but the kernel has uninstalled it.
  std::atomic<bool> OneShot;

  /// For the writer, once it is Asked and has stopped the clocks.
  void wait();
  void release();
};

/// Null without a writer.
extern std::atomic<Parking *> WritersParking;

// For the program's threads. All are async-signal-safe.

/// A program that has survived a few crash signals uses them for its work.
bool mayPark(int Signal);
void parkWriter(int Signal, SignalSet Mask);
void noteNewAction(int Signal);

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
