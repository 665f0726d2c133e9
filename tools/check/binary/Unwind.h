// What the unwind tables tell of the shape of the code: where functions lie,
// which pieces continue another's frame, and where exceptions land. What they
// say of the frame register is not read: the instructions decide that.
#ifndef FPCHAIN_TOOLS_CHECK_BINARY_UNWIND_H
#define FPCHAIN_TOOLS_CHECK_BINARY_UNWIND_H

#include "check/binary/Image.h"

namespace fpchain::check {

struct UnwindEntry {
  Range Code;
  uint64_t CallSiteTable = 0; ///< The address of the LSDA, if any.
  bool CannotUnwind = false;  ///< Linkers add these where any code may end.
  bool BeginsInFrame = false; ///< The stack is not as a call leaves it.
  bool EndsTheStack = false;  ///< The return address is marked undefined.
  /// From each address on, the bytes that the unwinder pops before it lands.
  std::vector<std::pair<uint64_t, uint32_t>> ArgumentBytes;

  uint32_t argumentBytesAt(uint64_t Address) const;
};

struct CallSite {
  Range Calls;
  uint64_t LandingPad;
};

class UnwindTables {
public:
  static llvm::Expected<UnwindTables> read(const Image &);

  /// The entry that describes Address; if two do, the one with landing pads.
  const UnwindEntry *entryAt(uint64_t Address) const;

  /// From .eh_frame and .ARM.exidx, each sorted by address. The index gives
  /// only where code starts.
  std::vector<UnwindEntry> Dwarf, Indexed;
};

/// The call sites that have a landing pad, by address.
std::vector<CallSite> readCallSites(const Image &, const UnwindEntry &);

/// The .eh_frame that the .eh_frame_hdr at Header describes.
Range findCallFrameTable(const Image &, uint64_t Header);

} // namespace fpchain::check

#endif
