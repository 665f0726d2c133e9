// All that a throw needs to know of one call site, in one cache line.
#ifndef FPCHAIN_THROW_SITE_H
#define FPCHAIN_THROW_SITE_H

#include "throw/Frame.h"
#include "throw/Modules.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

struct alignas(64) Site {
  enum Kind : uint8_t {
    Unusual, ///< Only the system's unwinder may pass it.
    Nothing,
    Cleanup,
    Actions ///< What happens depends on the exception's type.
  };
  enum Base : uint8_t {
    FromSp,
    FromFp,
    FromRecord ///< As FromFp, and the frame register points at a record.
  };

  uint32_t Version;
  int32_t CfaOffset;
  /// The return address.
  Word Pc;

  uint32_t Salt;
  uint16_t IdOffset;
  Kind What;
  Base CfaBase : 2;
  /// Whether any of Slots is set.
  bool Saves : 1;

  /// From Pc.
  int32_t LandingPad, Lsda;
  /// From the LSDA: the first action record.
  uint32_t Action;

  /// A register is saved at the CFA plus SlotsOffset plus its slot in words. A
  /// slot of 0 means that the register is unchanged.
  int32_t SlotsOffset;
  /// In words, what the landing pad expects to have been popped.
  uint16_t ArgumentWords;
  uint8_t FpSlot, ReturnSlot;
  uint8_t Slots[SavedCount];

  Identity identity() const { return {Salt, IdOffset}; }
};
static_assert(sizeof(Site) == 64);

/// Reads the tables. Returns whether the result may be remembered.
bool describeSite(Word Pc, Site &Result);

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
