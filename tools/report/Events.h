// Which of a profile's events a report shows.
#ifndef FPCHAIN_TOOLS_REPORT_EVENTS_H
#define FPCHAIN_TOOLS_REPORT_EVENTS_H

#include "Request.h"

namespace fpchain::report {

/// Sets S.Events: the one that is asked for, or else the first that has samples
/// and those that the format can show with it. It stays empty if none has any.
llvm::Error chooseEvents(const Request &R, Subject &S);

} // namespace fpchain::report

#endif
