// What the writer does: it fills one file at a time, in rounds.
#ifndef FPCHAIN_RUNTIME_PROFILE_RECORDING_H
#define FPCHAIN_RUNTIME_PROFILE_RECORDING_H

#include "Parking.h"
#include "Writer.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

// Rounds start out frequent, and again whenever one finds something to do, so
// that little is lost of a short process or of a thread that had to be found.
// They are rarest while the program uses little CPU time to set them against.
constexpr Nanoseconds ShortestRound = 4 * Millisecond,
                      BusyRound = 100 * Millisecond,
                      IdleRound = 300 * Millisecond;

// These return the errno value that ended writing, if any has.
int openRecording(const Destination &Where);
int resumeRecording();
int pauseRecording();
int closeRecording();

/// Takes the time since the last round, and returns the time until the next.
Nanoseconds doRound(Nanoseconds Interval);

/// Drains the queue if it is filling up, or if a handler waits for that.
void serveHandlers();
void parkIfAsked(Parking &P);

/// In the child of a fork.
void forgetRecording();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
