// How to step over a frame, in the form that the caches keep.
#ifndef FPCHAIN_UNWIND_RULE_H
#define FPCHAIN_UNWIND_RULE_H

#include "unwind/Machine.h"

namespace fpchain::unwind {

/// An unwind rule in one word. Nearly all frames need only sp, fp and the pc.
class Rule {
public:
  enum Kind : uint8_t {
    Missing,
    FromSp,
    FromFp,
    Leaf,         ///< As FromSp, with the return address in the link register.
    Guessed,      ///< As FromSp or Leaf, if it leads to a return address.
    Complex,      ///< Only FrameRules can say it.
    Installing,   ///< libgcc has overwritten the frame; see Install.h.
    SignalReturn, ///< offset() leads from sp to the ucontext_t.
    FiberStart,
    Outermost,
    Trusted,        ///< Nothing describes the frame, but it may have a record.
    TrustedOrFirst, ///< The same in Go, whose first frames have a null fp.
    Unlikely,       ///< As Trusted, but no call precedes the return address.
    Damaged,        ///< As Trusted, because its table cannot be read.
    NotFetched,     ///< An exact pc that is not in code.
    Unknown,        ///< A return address in data.
    Corrupt         ///< One in no memory at all.
  };

  /// The slots are relative to the CFA. An \p FpSlot of 0 means unchanged.
  constexpr Rule(Kind K, int32_t Offset = 0, int16_t ReturnSlot = 0,
                 int16_t FpSlot = 0)
      : Bits(K | uint32_t(Offset) << 8 | uint64_t(uint16_t(ReturnSlot)) << 32 |
             uint64_t(uint16_t(FpSlot)) << 48) {}

  Kind kind() const { return static_cast<Kind>(Bits); }
  int32_t offset() const { return static_cast<int32_t>(Bits) >> 8; }
  int32_t returnSlot() const { return static_cast<int16_t>(Bits >> 32); }
  int32_t fpSlot() const { return static_cast<int16_t>(Bits >> 48); }

private:
  friend class RuleCache;
  uint64_t Bits;
};

/// The rules in one word, or Rule::Complex.
Rule compress(const Machine &M, const FrameRules &Rules);

/// Makes the rules read the record, and keeps from the old ones, if there are
/// any, only where it lies in the frame. The chain cannot tell that, and a
/// foreign caller needs it to find its sp.
Rule followRecord(const Machine &M, bool HasRules, FrameRules &Rules);

} // namespace fpchain::unwind

#endif
