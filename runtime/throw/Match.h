// Whether a handler takes an exception. libstdc++ decides, and its answer is
// remembered where the two types alone settle it and neither can be unloaded.
#ifndef FPCHAIN_THROW_MATCH_H
#define FPCHAIN_THROW_MATCH_H

#include "throw/Exception.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

/// If so, \p Adjusted is what __cxa_begin_catch is to return.
bool catches(const std::type_info &Handler, Thrown Exception, void *&Adjusted);

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
