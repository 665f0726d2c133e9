// fpchain-plugin.so, which loads the plugin that was built for its host's LLVM.
//
// A plugin cannot make that choice itself: in another LLVM it fails to load,
// with an undefined symbol, before any of its code runs. So this file uses
// nothing of LLVM's but the question for its version.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <string>

// Null before LLVM 16, and in a host that does not export its LLVM.
extern "C" [[gnu::weak]] void LLVMGetVersion(unsigned *Major, unsigned *Minor,
                                             unsigned *Patch);

static void *Plugin;

[[noreturn]] static void fail(const std::string &Message) {
  std::fprintf(stderr, "fpchain: error: %s\n", Message.c_str());
  std::_Exit(1);
}

// At load, so that the plugin's options exist before the host parses its own.
[[gnu::constructor]] static void load() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  if (LLVMGetVersion)
    LLVMGetVersion(&Major, &Minor, &Patch);
  std::string Version = std::to_string(Major);
  std::string Host = "this compiler uses LLVM " +
                     (Major ? Version : "15 or older, or hides its own") + ", ";
  if (Major < FPCHAIN_LLVM_OLDEST)
    fail(Host + "and the plugin needs " FPCHAIN_LLVM_CHOICES "; have it emit "
                "bitcode, and compile that with fpchain-cc");
  if (Major > FPCHAIN_LLVM_NEWEST)
    fail(Host + "and the plugin needs " FPCHAIN_LLVM_CHOICES "; use a release "
                "of it that is built on one of those, or a newer fpchain");

  Dl_info Self;
  dladdr(&Plugin, &Self);
  std::error_code Ignored;
  std::string Path = std::filesystem::canonical(Self.dli_fname, Ignored)
                         .replace_filename("fpchain-plugin-" + Version + ".so");
  if (!std::filesystem::exists(Path, Ignored))
    fail(Host + "and " + Path + " is missing; build fpchain with " +
         "-DFPCHAIN_LLVM_MAJOR=" + Version + " and install its plugin there");
  Plugin = dlopen(Path.c_str(), RTLD_LAZY);
  if (!Plugin)
    fail(Host + "but not one that the plugin fits; build fpchain against it (" +
         dlerror() + ")");
}

// What this returns differs between versions, so the host is given the plugin's
// own function when it looks the name up.
extern "C" {
[[gnu::visibility("hidden")]] auto findPluginInfo() -> void (*)() {
  return reinterpret_cast<void (*)()>(dlsym(Plugin, "llvmGetPassPluginInfo"));
}
[[gnu::ifunc("findPluginInfo")]] void llvmGetPassPluginInfo();
}
