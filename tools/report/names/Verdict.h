// Whether a stack is whole. fpchain's sampler says so in each sample. perf does
// not, so its stacks are whole when they reach a function that starts a thread.
#ifndef FPCHAIN_TOOLS_REPORT_VERDICT_H
#define FPCHAIN_TOOLS_REPORT_VERDICT_H

#include "Symbols.h"

namespace fpchain::report {

bool startsThread(const Description &D, const Location &L);

/// Leaves no verdict unknown, and drops the garbage beyond a thread's start.
/// Returns the stacks that it has found broken.
std::vector<Stack *> judgeStacks(const Profile &P, Event &E);

/// The outermost function of \p S that is real code: the chain broke in it.
const Function &lastKnownFunction(const Profile &P, const Stack &S);

/// The cost of the stacks that end in this way.
Cost costOf(const Event &E, Verdict Ending);

} // namespace fpchain::report

#endif
