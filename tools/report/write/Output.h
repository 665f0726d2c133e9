// The formats that a resolved profile is written in. Top is the length of each
// table of text.
#ifndef FPCHAIN_TOOLS_REPORT_WRITE_OUTPUT_H
#define FPCHAIN_TOOLS_REPORT_WRITE_OUTPUT_H

#include "Subject.h"
#include "Words.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

namespace fpchain::report {

void writeText(const Subject &S, unsigned Top, llvm::raw_ostream &OS);

/// The whole name of the function that the user means, or an error that offers
/// near names.
llvm::Expected<llvm::StringRef> findFunction(const Subject &S,
                                             llvm::StringRef Wanted);
void writeCallers(const Subject &S, llvm::StringRef Name, unsigned Top,
                  llvm::raw_ostream &OS);

/// Each event of \p S has a counterpart in \p Base.
void writeDifference(const Subject &S, const Subject &Base, unsigned Top,
                     llvm::raw_ostream &OS);

void writeFolded(const Subject &S, llvm::raw_ostream &OS);
void writePprof(const Profile &P, const Event &E, llvm::raw_ostream &OS);

/// What page/data/profile.ts unpacks.
struct PageData {
  std::string Json, Numbers;
};

/// \p Base is null unless two profiles are compared.
llvm::Expected<PageData> packPage(const Subject &S, const Subject *Base);
void writeHtml(const PageData &Data, llvm::raw_ostream &OS);

} // namespace fpchain::report

#endif
