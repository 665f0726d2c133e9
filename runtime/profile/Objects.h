// Describes the objects that the loader has mapped, from memory. Their files
// may be gone or replaced, and their code may have been moved to huge pages.
//
// By the next flush another library may have taken one's addresses. But none
// can be unloaded while it is on a thread's stack, so a handler that meets a
// new one queues its description there and then, and waits while the writer
// asks the kernel for its name.
#ifndef FPCHAIN_RUNTIME_PROFILE_OBJECTS_H
#define FPCHAIN_RUNTIME_PROFILE_OBJECTS_H

#include "Queue.h"
#include "formats/Elf.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// An executable segment, in whole pages.
struct LoadedCode {
  uintptr_t Start, End, Offset;
  uintptr_t FirstPage; // of its object; 0 for the program
  perfdata::BuildId Id;
};

void copyBuildId(const formats::Elf &From, perfdata::BuildId &To);

/// The program and the C and C++ libraries hold most frames, and stay loaded.
/// Called once, before any sample.
void notePermanentObjects();
/// Null after the last.
const LoadedCode *permanentCode(size_t Index);

/// Whether the loader can be asked in a signal handler: glibc 2.35 and later.
bool canAnnounceObjects();

/// For the handler. Returns the first address that is in no object, or 0.
uintptr_t announceObjects(void *const *Pcs, size_t Count);

// The rest is for the writer.

/// Handlers wait until the ticket that was current before a drain of the queue
/// has been answered.
uint32_t currentMappingsTicket();
bool isAnswered(uint32_t Ticket);
void answer(uint32_t Ticket);

/// Some object that was announced is no longer in the file's mappings.
void forgetAnnounced();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
