// The entry point through which LLVM's tools load the plugin.
#include "llvm/Plugins/PassPlugin.h"

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "fpchain", FPCHAIN_VERSION,
          [](llvm::PassBuilder &) {}};
}
