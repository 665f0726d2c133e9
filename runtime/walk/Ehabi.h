// ARM's exception tables. They describe a frame only at its calls.
#ifndef FPCHAIN_WALK_EHABI_H
#define FPCHAIN_WALK_EHABI_H

#include "walk/Object.h"
#include "walk/Rules.h"

namespace fpchain::walk {

Lookup findEhabiRules(const Object &O, Word Address, FrameRules &Rules);

} // namespace fpchain::walk

#endif
