#ifndef FPCHAIN_TOOLS_SUPPORT_EXITSTATUS_H
#define FPCHAIN_TOOLS_SUPPORT_EXITSTATUS_H

namespace fpchain {

/// The exit status for bad usage and unreadable input.
constexpr int ExitBadInput = 2;

} // namespace fpchain

#endif
