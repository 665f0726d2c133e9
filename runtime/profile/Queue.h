// Carries samples from the signal handlers to the writer, without a lock.
//
// There are two buffers. Handlers append to one while the writer empties the
// other. Unlike a ring, they are touched only as far as the samples of one
// flush reach, so resident memory does not grow with the run.
#ifndef FPCHAIN_RUNTIME_PROFILE_QUEUE_H
#define FPCHAIN_RUNTIME_PROFILE_QUEUE_H

#include "Target.h"
#include "formats/PerfData.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

using perfdata::MaxDepth;

constexpr size_t ThreadNameBytes = 16;

/// Followed by Depth addresses.
struct alignas(8) Sample {
  Nanoseconds Time;
  Nanoseconds Weight;
  uint32_t Intervals; // how many sampling intervals it stands for
  uint32_t Tid;
  uint16_t Depth;
  uint16_t Misc; // perfdata::SampleMisc
  bool Renamed;  // the file does not have this thread's name yet
  char Name[ThreadNameBytes];

  static size_t bytesFor(size_t Depth) {
    return sizeof(Sample) + ((Depth * sizeof(uintptr_t) + 7) & ~size_t(7));
  }
  uintptr_t *pcs() { return reinterpret_cast<uintptr_t *>(this + 1); }
};

class SampleQueue {
public:
  /// False if out of memory.
  bool allocate() { return Memory || (Memory = mapMemory(2 * BufferBytes)); }

  /// In the child of a fork.
  void clear() { State = Committed[0] = Committed[1] = Sealed = 0; }

  /// Returns null if the queue is full. Set Depth, then commit.
  Sample *reserve(size_t Depth) {
    uint32_t Bytes = Sample::bytesFor(Depth), Old = State.load();
    do {
      if (offset(Old) + Bytes > BufferBytes)
        return nullptr;
    } while (!State.compare_exchange_weak(Old, Old + Bytes));
    return sampleAt(buffer(Old), offset(Old));
  }

  /// Returns true once for each buffer, when it is time to wake the writer.
  bool commit(Sample &S) {
    uint32_t Bytes = Sample::bytesFor(S.Depth);
    size_t Buffer = (reinterpret_cast<char *>(&S) - Memory) / BufferBytes;
    uint32_t Before = Committed[Buffer].fetch_add(Bytes);
    return Before < WakeBytes && Before + Bytes >= WakeBytes;
  }

  bool wantsDraining() const { return offset(State) >= WakeBytes; }

  /// Visits and removes the samples so far. If a handler has been stopped in
  /// the middle of one, by a debugger perhaps, they wait for the next call.
  template <class Visitor> void drain(Visitor Visit) {
    if (!drainSealed(Visit))
      return;
    Sealed = State.exchange(buffer(State) ^ 1);
    drainSealed(Visit);
  }

private:
  static constexpr uint32_t BufferBytes = 8 << 20, WakeBytes = 512 << 10;

  // A state is a buffer's index plus the offset of its end, a multiple of 8.
  static uint32_t buffer(uint32_t State) { return State & 1; }
  static uint32_t offset(uint32_t State) { return State & ~1U; }

  Sample *sampleAt(size_t Buffer, size_t Offset) {
    return reinterpret_cast<Sample *>(Memory + Buffer * BufferBytes + Offset);
  }

  template <class Visitor> bool drainSealed(Visitor Visit) {
    uint32_t Buffer = buffer(Sealed), End = offset(Sealed);
    if (!End)
      return true;
    for (int Tries = 0; Committed[Buffer] != End; ++Tries) {
      if (Tries == 200)
        return false;
      sleepFor(Millisecond);
    }
    for (uint32_t At = 0; At != End;) {
      Sample &S = *sampleAt(Buffer, At);
      At += Sample::bytesFor(S.Depth);
      Visit(S);
    }
    Committed[Buffer] = Sealed = 0;
    return true;
  }

  char *Memory;
  std::atomic<uint32_t> State, Committed[2];
  uint32_t Sealed; // the last state of the buffer that is not in use
};

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
