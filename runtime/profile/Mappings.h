// Keeps the file's idea of where code lies ahead of the samples in that code.
//
// The writer reads /proc/self/maps, but must do so while the code is loaded: by
// the next flush, another library may have taken its addresses. A library that
// is on a thread's stack cannot be unloaded, so a handler that meets a new one
// waits for the writer there and then. Other code, from a JIT for one, is
// looked up when the writer meets an address that it does not know.
#ifndef FPCHAIN_RUNTIME_PROFILE_MAPPINGS_H
#define FPCHAIN_RUNTIME_PROFILE_MAPPINGS_H

#include "Queue.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Called once, before any sample.
void notePermanentObjects();

/// For the handler. Returns whether it had to wait.
bool announceObjects(void *const *Pcs, size_t Count);

// The rest is for the writer.

/// Handlers wait until the ticket that was current before a call of
/// writeMappings has been answered.
uint32_t currentMappingsTicket();
bool isAnswered(uint32_t Ticket);
void answer(uint32_t Ticket);

/// Writes the mappings that have changed. The queue must have been drained.
void writeMappings();

/// Writes mappings that the sample needs and the file lacks. After it has
/// looked, it does not again until allowMappingsLookup.
void writeMappingsFor(Sample &S);
void allowMappingsLookup();

/// For a new file.
void forgetMappings();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
