// Decides how to unwind at a pc, from the best source that knows it.
#ifndef FPCHAIN_WALK_DESCRIBE_H
#define FPCHAIN_WALK_DESCRIBE_H

#include "walk/Cache.h"
#include "walk/Object.h"
#include "walk/Rules.h"

namespace fpchain::walk {

/// A frame's pc. A return address belongs to the instruction before it, which
/// may be the last of its function.
struct Site {
  Word Pc;
  bool Exact;

  Word address() const { return Pc & ~arch::ModeBits; }
  Word instruction() const { return address() - !Exact; }
};

/// The object that a walk last met which could be unloaded. Its code is on the
/// stack, so it stays for the rest of the walk.
struct KnownLibrary {
  Word Begin = 0, Size = 0;
  uint32_t Salt = 0;

  uint32_t saltOf(Word Pc) const { return Pc - Begin < Size ? Salt : 0; }
};

/// The rule at \p S after a miss in the cache, which it fills.
Rule findRule(Site S, KnownLibrary &Library);

/// The same with every register, and no cache. \p Rules is set if the result
/// is of a kind up to Complex.
Rule findFrameRules(Site S, FrameRules &Rules);

/// Confirms what a Guessed rule has found.
bool isReturnAddress(Word Pc);

/// Describes code in an object. The fuzzer enters here.
Rule describe(const Object &O, Site S, FrameRules &Rules);

} // namespace fpchain::walk

#endif
