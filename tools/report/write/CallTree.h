// The tree that a flame graph draws. A million distinct stacks would make more
// boxes than a browser can hold, so the tree is grown from its widest boxes
// until it is large enough; what is left out is far narrower than a pixel.
#ifndef FPCHAIN_TOOLS_REPORT_CALLTREE_H
#define FPCHAIN_TOOLS_REPORT_CALLTREE_H

#include "Profile.h"

namespace fpchain::report {

struct CallNode {
  enum KindType : uint8_t { Root, Thread, Ending, Call };
  KindType Kind;
  bool IsInlined = false; ///< In all of its samples.
  bool IsPruned = false;  ///< It has callees that are left out.
  uint32_t Id = 0;        ///< A thread's name, a verdict or a function.
  uint32_t FirstChild = 0, NumChildren = 0;
  Cost Total = {};
};

/// The first node is the root. Below it are the threads by name; below those,
/// the whole stacks, and a node each for the cut and the broken ones.
std::vector<CallNode> buildCallTree(const Profile &P, const Event &E,
                                    size_t MaxNodes);

} // namespace fpchain::report

#endif
