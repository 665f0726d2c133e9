// LLVM 22 moved this header.
#ifndef FPCHAIN_COMPAT_PASSPLUGIN_H
#define FPCHAIN_COMPAT_PASSPLUGIN_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#endif
