// What the recorder says, all of it on standard error.
#ifndef FPCHAIN_TOOLS_RECORD_CONSOLE_H
#define FPCHAIN_TOOLS_RECORD_CONSOLE_H

#include <cstdint>
#include <string>

namespace fpchain::record {

void say(const std::string &Line);
inline void warn(const std::string &Line) { say("warning: " + Line); }

/// On a terminal, a line that the next one replaces. Elsewhere, nothing.
void showProgress(const std::string &Line);

/// As in "1.25 s".
std::string seconds(uint64_t Nanoseconds);

} // namespace fpchain::record

#endif
