// Names generated code for profilers.
#ifndef FPCHAIN_WALK_PERFMAP_H
#define FPCHAIN_WALK_PERFMAP_H

#include "formats/Bytes.h"

namespace fpchain::walk {

/// Returns 0 or an errno value.
int appendToPerfMap(formats::Span Code, const char *Name);

} // namespace fpchain::walk

#endif
