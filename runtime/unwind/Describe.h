// Decides how to unwind at a pc, from the best source that knows it.
#ifndef FPCHAIN_UNWIND_DESCRIBE_H
#define FPCHAIN_UNWIND_DESCRIBE_H

#include "unwind/AddressSpace.h"

namespace fpchain::unwind {

/// A frame's pc. A return address belongs to the instruction before it, which
/// may be the last of its function.
struct Site {
  Word Pc;
  bool Exact;

  Word address(const Machine &M) const { return Pc & ~M.ModeBits; }
  Word instruction(const Machine &M) const { return address(M) - !Exact; }
};

/// The module that a walk last met which could be unloaded. Its code is on the
/// stack, so it stays for the rest of the walk.
struct KnownLibrary {
  Word Begin = 0, Size = 0;
  uint32_t Salt = 0;
  /// The start of the last piece of any module's code that proved readable.
  Word Readable = 0;

  uint32_t saltOf(Word Pc) const { return Pc - Begin < Size ? Salt : 0; }
};

/// The rule at \p S after a miss in the cache, which it fills.
Rule findRule(const Machine &M, AddressSpace &Space, Site S,
              KnownLibrary &Library);

/// The same with every register, and no cache. \p Rules is set if the result
/// is of a kind up to Complex.
Rule findFrameRules(const Machine &M, AddressSpace &Space, Site S,
                    FrameRules &Rules);

/// The same for code in a module.
Rule describe(const Machine &M, const Module &Mod, Site S, FrameRules &Rules);

/// Enters the callers of the compiled frame at \p Fp in the ChainMap. Their
/// cells are far cheaper to find than their rules, and touch fewer pages. Empty
/// caches are not read: a page that is read first would fault twice.
void learnChainAhead(const Machine &M, AddressSpace &Space, Memory Stack,
                     Word Fp, Word Frames, KnownLibrary &Library,
                     bool CachesAreEmpty = false);

} // namespace fpchain::unwind

#endif
