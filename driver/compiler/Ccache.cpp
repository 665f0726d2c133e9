// ccache-key.h says how the key gets into ccache's hash.
#include "Ccache.h"

#include <cstdlib>
#include <unistd.h>

using namespace fpchain::driver;

/// Or by sccache. No variable tells: ccache sets CCACHE_DISABLE also when it
/// gives up and becomes the compiler, as for a -E of the user's, which must
/// stay as it is.
static bool isRunByCcache() {
  // A wrapper script or two may stand between us.
  constexpr unsigned Generations = 3;
  long Process = getppid();
  for (unsigned I = 0; I < Generations; ++I) {
    std::string Folder = "/proc/" + std::to_string(Process);
    if (contains(baseName(realPath(Folder + "/exe")), "ccache"))
      return true;
    std::string Status = readFile(Folder + "/status").value_or("");
    constexpr std::string_view Field = "\nPPid:";
    size_t At = Status.find(Field);
    if (At == std::string::npos)
      break;
    Process = std::strtol(&Status[At + Field.size()], nullptr, 10);
  }
  return false;
}

void fpchain::driver::informLaunchedCache(const Plugin &P) {
  for (const char *Hashed :
       {"CCACHE_NAMESPACE", "SCCACHE_C_CUSTOM_CACHE_BUSTER"})
    setenv(Hashed, (environment(Hashed) + P.cacheKey()).c_str(), 1);
}

Arguments fpchain::driver::outerCacheFlags(const Invocation &I,
                                           const std::string &Prefix,
                                           const Plugin &P) {
  if (!isRunByCcache())
    return {};
  Arguments Flags = {"-include", Prefix + "/lib/fpchain/ccache-key.h"};
  if (I.OnlyPreprocesses)
    Flags.push_back("-DFPCHAIN_CCACHE_KEY=\"" +
                    P.cacheKey(identityOf(findClang()) +
                               joinArguments(flagsFromEnvironment())) +
                    '"');
  return Flags;
}
