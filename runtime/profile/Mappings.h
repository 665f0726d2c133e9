// Keeps the file's idea of where code lies ahead of the samples in that code.
// All of it runs on the writer.
//
// Handlers announce the loader's objects (Objects.h). Other code, from a JIT
// for one, is looked up in /proc/self/maps when a sample has an unknown
// address.
#ifndef FPCHAIN_RUNTIME_PROFILE_MAPPINGS_H
#define FPCHAIN_RUNTIME_PROFILE_MAPPINGS_H

#include "Objects.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// For a new file: writes all that is mapped now.
void beginMappings();

void writeLoadedCode(const LoadedCode &Code);

/// Writes mappings that the sample needs and the file lacks. After it has
/// looked, it does not again until the next round.
void writeMappingsFor(Sample &S);

/// Ends a round in which samples were written. The queue must have been
/// drained.
void refreshMappings();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
