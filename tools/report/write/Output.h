// The formats that a symbolized and judged profile is written in.
#ifndef FPCHAIN_TOOLS_REPORT_OUTPUT_H
#define FPCHAIN_TOOLS_REPORT_OUTPUT_H

#include "Profile.h"

#include "llvm/Support/raw_ostream.h"

namespace fpchain::report {

/// \p Top is the length of each table.
void writeText(const Profile &P, const Event &E, unsigned Top,
               llvm::raw_ostream &OS);
void writeFolded(const Profile &P, const Event &E, llvm::raw_ostream &OS);
void writePprof(const Profile &P, const Event &E, llvm::raw_ostream &OS);
void writeHtml(const Profile &P, const Event &E, llvm::raw_ostream &OS);

/// "1,204 samples of cpu-clock, 1.21 s of CPU time, 2 threads"
std::string describeTotals(const Profile &P, const Event &E);

/// The share of whole stacks, which is "100.0%" only if all of them are.
std::string describeWholeShare(const Event &E);

} // namespace fpchain::report

#endif
