// ccache-key.h says how the key gets into ccache's hash.
#include "Ccache.h"

#include <cstdlib>
#include <sys/stat.h>
#include <unistd.h>

using namespace fpchain::driver;

/// ccache sets CCACHE_DISABLE for its compiler, but also when it gives up and
/// becomes the compiler, as for a -E of the user's, which must stay as it is.
static bool isRunByCcache() {
  if (!std::getenv("CCACHE_DISABLE"))
    return false;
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

Arguments fpchain::driver::ccacheFlags(const Invocation &I,
                                       const std::string &Prefix,
                                       const std::string &Plugin) {
  // A ccache that we launch sees every flag, and hashes what -fplugin names.
  if (!I.Launched.empty())
    return {"-fplugin=" + Plugin};
  if (!isRunByCcache())
    return {};
  Arguments Flags = {"-include", Prefix + "/lib/fpchain/ccache-key.h"};
  if (!I.OnlyPreprocesses)
    return Flags;
  std::string Key;
  for (const std::string &File : {Plugin, findClang()}) {
    struct stat Status = {};
    stat(File.c_str(), &Status);
    for (long long Field :
         {Status.st_size, Status.st_mtim.tv_sec, Status.st_mtim.tv_nsec})
      Key += std::to_string(Field) + ' ';
  }
  // In decimal, so that it needs no quoting.
  for (unsigned char C : environment("FPCHAIN_FLAGS") + '\n' +
                             environment("FPCHAIN_PLUGIN_FLAGS"))
    Key += std::to_string(C) + '.';
  Flags.push_back("-DFPCHAIN_CCACHE_KEY=\"fpchain " + Key + '"');
  return Flags;
}
