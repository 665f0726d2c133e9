// The two phases of unwinding, which here only look. Nothing is changed until
// a landing pad is certain, so the system can always start again from the top.
#ifndef FPCHAIN_THROW_SEARCH_H
#define FPCHAIN_THROW_SEARCH_H

#include "throw/Frame.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

struct Landing {
  Word Pad, Sp;
  /// 0 for a cleanup.
  int Selector;
};

/// What the personality routine would leave in the header.
struct Handler {
  Word FrameSp, Pad, Lsda;
  void *Adjusted;
  int Selector;
  uint32_t Salt;
};

/// Finds the handler, and moves \p F to the first frame with a landing pad.
/// Fails if there is no handler, or an unusual frame before it.
bool search(Frame &F, Thrown Exception, Landing &First, Handler &Found);

/// Moves \p F to the next frame with a landing pad, after a cleanup. The search
/// may have been the system's, so there may be an unusual frame on the way.
bool findNextLanding(Frame &F, Header &Exception, Landing &Next);

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
