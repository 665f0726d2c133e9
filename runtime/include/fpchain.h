/* The whole C interface of libfpchain. */
#ifndef FPCHAIN_H
#define FPCHAIN_H

#include "fpchain/annotate.h"
#include "fpchain/profile.h"
#include "fpchain/raise.h"
#include "fpchain/walk.h"

#endif
