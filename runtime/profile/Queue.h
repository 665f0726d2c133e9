// Carries samples from the signal handlers to the writer, without a lock.
//
// There are two buffers. Handlers append to one while the writer empties the
// other. Unlike a ring, they are touched only as far as the samples of one
// flush reach, so resident memory does not grow with the run. They start small,
// because limits on locked memory and on address space count untouched pages.
#ifndef FPCHAIN_RUNTIME_PROFILE_QUEUE_H
#define FPCHAIN_RUNTIME_PROFILE_QUEUE_H

#include "Target.h"
#include "formats/PerfData.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

using perfdata::MaxDepth;

constexpr size_t ThreadNameBytes = 16;

/// Followed by Depth addresses, or else by a LoadedCode of that many words.
struct alignas(8) Sample {
  Nanoseconds Time;
  Nanoseconds Weight;
  /// The first address that the loader does not know, or 0.
  uintptr_t OutsideObjects;
  uint32_t Intervals; // how many sampling intervals it stands for
  uint32_t Tid;
  uint16_t Depth;
  uint16_t Misc; // perfdata::SampleMisc
  bool Renamed;  // the file does not have this thread's name yet
  bool IsCode;
  bool IsName;   // with IsCode: it holds a Python frame's name instead
  uint8_t Place; // the queue's own
  char Name[ThreadNameBytes];

  static size_t bytesFor(size_t Depth) {
    return sizeof(Sample) + ((Depth * sizeof(uintptr_t) + 7) & ~size_t(7));
  }
  uintptr_t *pcs() { return reinterpret_cast<uintptr_t *>(this + 1); }
};

class SampleQueue {
public:
  /// False if out of memory.
  bool allocate() {
    if (Buffers[0].Memory && Buffers[1].Memory)
      return true;
    Wanted = FirstSize;
    bool Mapped = Buffers[0].resize(Wanted) && Buffers[1].resize(Wanted);
    clear();
    return Mapped;
  }

  /// In the child of a fork.
  void clear() {
    State = emptyState(0);
    Buffers[0].Committed = Buffers[1].Committed = Sealed = 0;
  }

  /// Returns null if the queue is full. Fill the sample in, then commit.
  Sample *reserve(size_t Depth) {
    uint32_t Bytes = Sample::bytesFor(Depth), Old = State.load();
    do {
      if (offset(Old) + Bytes > capacity(Old))
        return nullptr;
    } while (!State.compare_exchange_weak(Old, Old + Bytes));
    Sample *S = buffer(Old).at(offset(Old));
    S->Depth = Depth;
    S->Place = Old & PlaceBits;
    return S;
  }

  /// Returns true once for each buffer, when it is time to wake the writer.
  bool commit(Sample &S) {
    uint32_t Bytes = Sample::bytesFor(S.Depth), Wake = wakeBytes(S.Place);
    uint32_t Before = buffer(S.Place).Committed.fetch_add(Bytes);
    return Before < Wake && Before + Bytes >= Wake;
  }

  bool wantsDraining() const {
    uint32_t Now = State;
    return offset(Now) >= wakeBytes(Now);
  }

  /// Visits and removes the samples so far. If a handler has been stopped in
  /// the middle of one, by a debugger perhaps, they wait for the next call.
  template <class Visitor> void drain(Visitor Visit) {
    if (!drainSealed(Visit))
      return;
    uint32_t Now = State, Next = ~Now & 1;
    if (offset(Now) >= capacity(Now) / 2 && sizeClass(Now) == Wanted &&
        Wanted != LargestSize)
      ++Wanted;
    Buffers[Next].resize(Wanted);
    Sealed = State.exchange(emptyState(Next));
    drainSealed(Visit);
  }

  /// Each of the next two drains makes a buffer as small as it can be.
  void shrink() { Wanted = 0; }

private:
  // A state is a buffer's index in bit 0, its size class in the next two, and
  // the offset of its end, a multiple of 8. The sizes are 128 KiB to 8 MiB.
  static constexpr uint32_t PlaceBits = 7, FirstSize = 1, LargestSize = 3;
  static uint32_t bytesOf(uint32_t Size) { return 128 << 10 << 2 * Size; }
  static uint32_t sizeClass(uint32_t State) { return State >> 1 & 3; }
  static uint32_t capacity(uint32_t State) { return bytesOf(sizeClass(State)); }
  static uint32_t offset(uint32_t State) { return State & ~PlaceBits; }
  static uint32_t wakeBytes(uint32_t State) {
    return capacity(State) / (sizeClass(State) == LargestSize ? 16 : 4);
  }

  struct Buffer {
    char *Memory;
    uint32_t Size;
    std::atomic<uint32_t> Committed;

    Sample *at(size_t Offset) const {
      return reinterpret_cast<Sample *>(Memory + Offset);
    }

    /// On failure it stays as it is.
    bool resize(uint32_t NewSize) {
      if (Memory && Size == NewSize)
        return true;
      char *New = mapMemory(bytesOf(NewSize));
      if (!New)
        return false;
      if (Memory)
        sys(SYS_munmap, Memory, bytesOf(Size));
      Memory = New;
      Size = NewSize;
      return true;
    }
  };

  Buffer &buffer(uint32_t State) { return Buffers[State & 1]; }
  uint32_t emptyState(uint32_t Index) const {
    return Index | Buffers[Index].Size << 1;
  }

  template <class Visitor> bool drainSealed(Visitor Visit) {
    Buffer &B = buffer(Sealed);
    uint32_t End = offset(Sealed);
    if (!End)
      return true;
    for (int Tries = 0; B.Committed != End; ++Tries) {
      if (Tries == 200)
        return false;
      sleepFor(Millisecond);
    }
    for (uint32_t At = 0; At != End;) {
      Sample &S = *B.at(At);
      At += Sample::bytesFor(S.Depth);
      Visit(S);
    }
    B.Committed = Sealed = 0;
    return true;
  }

  Buffer Buffers[2];
  std::atomic<uint32_t> State;
  uint32_t Sealed; // the last state of the buffer that is not in use
  uint32_t Wanted; // a size class
};

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
