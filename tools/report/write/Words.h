// Figures and totals as the formats put them.
#ifndef FPCHAIN_TOOLS_REPORT_WRITE_WORDS_H
#define FPCHAIN_TOOLS_REPORT_WRITE_WORDS_H

#include "Subject.h"

namespace fpchain::report {

/// "1,204 samples"
std::string counted(uint64_t Count, llvm::StringRef Noun);

/// A weight in the unit of \p E: "120 ms", or "1,204".
std::string amount(const Event &E, uint64_t Weight);

/// A column of a table: a share, and for waits and hits their amount too.
std::string figure(const Event &E, Cost C);

/// "CPU time", "off-CPU time", "hits", or else the event's name.
std::string measureName(const Event &E);

/// A frame in a stack: its function's name, and if interpreted "(FILE:LINE)".
std::string frameName(const Profile &P, Frame F);

uint64_t lostHits(const Profile &P);
/// Those of all events but probes.
uint64_t droppedSamples(const Profile &P);

/// "1,204 samples of cpu-clock, 1.21 s of CPU time, 2 threads, 1.30 s of
/// wall time"
std::string describeTotals(const Subject &S);
std::string describeTotals(const Profile &P, const Event &E);

/// The share of whole stacks, which is "100.0%" only if all of them are.
std::string describeWholeShare(const Event &E);

/// "[broken stacks]" or "[cut stacks]" if \p S ends early; or else empty.
llvm::StringRef describeEnding(const Event &E, const Stack &S);

} // namespace fpchain::report

#endif
