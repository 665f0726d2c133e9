// The entry point of fpchain-plugin-<major>.so, which Loader.cpp chooses.
#include "Compat/PassPlugin.h"
#include "Pipeline.h"

#include "llvm-c/Core.h"
#include <cstdio>
#include <cstdlib>

// Before any other constructor, since those already depend on LLVM's layouts.
[[gnu::constructor(101)]] static void checkHostVersion() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  LLVMGetVersion(&Major, &Minor, &Patch);
  if (Major == LLVM_VERSION_MAJOR && Minor == LLVM_VERSION_MINOR)
    return;
  std::fprintf(stderr,
               "fpchain: error: the plugin was built for LLVM %d.%d and cannot "
               "run in LLVM %u.%u; build fpchain against that\n",
               LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, Major, Minor);
  std::_Exit(1);
}

// At load, because `lli -load` never calls the function below.
[[gnu::constructor]] static void load() { fpchain::registerCodeGenPasses(); }

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "fpchain", FPCHAIN_VERSION,
          fpchain::registerPassBuilderCallbacks};
}
