// The `copy` engine. With each sample the kernel delivers the registers and the
// top of the stack, and the thread runs on. The copy is unwound here and never
// written. What lies beyond it may have changed since, so it is never read.
#ifndef FPCHAIN_TOOLS_RECORD_COPY_COPY_H
#define FPCHAIN_TOOLS_RECORD_COPY_COPY_H

#include "record/Engine.h"
#include "record/events/EventSet.h"

namespace fpchain::record {

/// It calls OnOutrun, unless that is null, once no copy is enough.
std::unique_ptr<Engine> makeCopyEngine(Session &S,
                                       std::function<void(Engine &)> OnOutrun);

/// The most that the session's rings and a record can take.
uint32_t largestCopy(Session &S);

/// Walks a sample of an event that has had requestStack, using no more than
/// MaxBytes of its copy.
Stack walkSample(Process &P, const Sample &S, const perf_event_attr &Attr,
                 size_t MaxBytes = SIZE_MAX);

} // namespace fpchain::record

#endif
