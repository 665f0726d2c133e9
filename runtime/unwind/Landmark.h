// Code that is known by its bytes, because its tables are missing or wrong:
// signal trampolines, the places where threads and fibers start, and the parts
// of a throw that destroy a return address.
#ifndef FPCHAIN_UNWIND_LANDMARK_H
#define FPCHAIN_UNWIND_LANDMARK_H

#include "unwind/Describe.h"

namespace fpchain::unwind {

struct Landmark {
  /// Bytes in memory order, each as two hex digits or "??", and a space.
  const char *Pattern;
  /// The landmark holds the pcs from First to Last bytes into the pattern.
  uint8_t First, Last;
  /// SignalReturn, FiberStart, Outermost, Installing or Trusted; or Complex
  /// where the code must be read in place of its table. A Trusted landmark may
  /// end in a call, so it holds a return address less one.
  Rule::Kind What;
  /// For SignalReturn, from sp to the ucontext_t.
  int16_t ContextOffset = 0;
};

/// Rule::Missing if there is none.
Rule findLandmark(const Machine &M, Bytes Code, Site S);

} // namespace fpchain::unwind

#endif
