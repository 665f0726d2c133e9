// Where a walk puts its entries.
#ifndef FPCHAIN_UNWIND_TRACE_H
#define FPCHAIN_UNWIND_TRACE_H

#include "fpchain/walk.h"
#include "unwind/Registers.h"

namespace fpchain::unwind {

/// Each array has room for Max entries, and all but the first may be null. A
/// walk that fills Sps or Recovered cannot take the fast path.
struct Trace {
  Word *Pcs;
  /// Of enum fpchain_entry.
  uint8_t *Kinds;
  size_t Max;
  /// Each frame's sp, which is its callee's CFA. An interpreted frame has the
  /// sp of the next native one.
  Word *Sps = nullptr;
  /// The pc, sp and those of the Wanted columns that are known in each frame.
  Registers *Recovered = nullptr;
  uint64_t Wanted = 0;

  /// SIZE_MAX is a fair way to say that a buffer is large enough. The end may
  /// wrap round, since it is only compared for equality.
  Word *end() const {
    constexpr size_t Most = SIZE_MAX / sizeof *Pcs;
    return reinterpret_cast<Word *>(addressOf(Pcs) +
                                    (Max < Most ? Max : Most) * sizeof *Pcs);
  }
};

} // namespace fpchain::unwind

#endif
