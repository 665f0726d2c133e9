// What `fpchain report` says on standard error while it works.
#ifndef FPCHAIN_TOOLS_REPORT_CONSOLE_H
#define FPCHAIN_TOOLS_REPORT_CONSOLE_H

#include "llvm/ADT/Twine.h"
#include <string>

namespace fpchain::report {

/// Returns \p Text as UTF-8 with no control character. Names come from files
/// that anyone can write; other bytes are spelled \xNN.
std::string printable(llvm::StringRef Text);

void warn(const llvm::Twine &Message);

/// Says how far \p Step has come, once the work has proved long: in place on a
/// terminal, and on a line every few seconds elsewhere. It reads the clock.
void showProgress(const llvm::Twine &Step, uint64_t Done, uint64_t Total);

/// Wipes the progress line, before anything else is printed.
void clearProgress();

/// Shows no more progress: the output is about to share its terminal.
void stopProgress();

} // namespace fpchain::report

#endif
