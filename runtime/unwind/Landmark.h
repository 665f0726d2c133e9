// Code that is known by its bytes, because its tables are missing or wrong:
// signal trampolines, and the places where threads and fibers start.
#ifndef FPCHAIN_UNWIND_LANDMARK_H
#define FPCHAIN_UNWIND_LANDMARK_H

#include "unwind/Machine.h"

namespace fpchain::unwind {

struct Landmark {
  enum Kind : uint8_t { SignalReturn, FiberStart, ThreadStart };

  /// Bytes in memory order, each as two hex digits or "??", and a space.
  const char *Pattern;
  /// The landmark holds the pcs from First to Last bytes into the pattern.
  uint8_t First, Last;
  Kind What;
  /// For SignalReturn, from sp to the ucontext_t.
  int16_t ContextOffset = 0;
};

const Landmark *findLandmark(const Machine &M, Bytes Code, Word Address);

} // namespace fpchain::unwind

#endif
