// What the rest of the runtime may ask of the walker beyond fpchain/walk.h.
#ifndef FPCHAIN_WALK_INTERNAL_H
#define FPCHAIN_WALK_INTERNAL_H

#include "fpchain/walk.h"

namespace fpchain {

namespace unwind {
struct Trace;
}

/// As fpchain_walk from a ucontext_t, with all that a Trace can hold.
fpchain_walk_result walkInto(const void *Context, const unwind::Trace &To);

/// Walks from the caller's caller, and is complete after the frame that holds
/// the stack address \p Anchor: its sp, or any of its locals.
fpchain_walk_result walkUpTo(uintptr_t Anchor, void **Pcs, size_t Max);

} // namespace fpchain

#endif
