// Follows every path of one function to a fixed point of abstract states.
// Each of these knows only those above it:
//
//   Graph      the instructions
//   Judgment   the tests that each path must pass
//   Paths      the work list
//   Edges      jumps, calls, tables, and code that nothing reaches
//   Overruns   stores that only seem to hit a record
//   Explorer   runs instructions, and starts again when a guess proves wrong
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_EXPLORER_H
#define FPCHAIN_TOOLS_CHECK_FLOW_EXPLORER_H

#include "check/flow/Edges.h"

namespace fpchain::check {

Analysis explore(Graph &, CalleePops);

} // namespace fpchain::check

#endif
