// A libFuzzer target: reads its input as a profile and writes every format, or
// else demangles it as a name of D or Fortran.
#include "Filter.h"
#include "Load.h"
#include "mend/Mend.h"
#include "names/Demangle.h"
#include "write/Output.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

// The files that a profile names are LLVM's to parse, and would slow the
// search.
namespace fpchain::report {

struct NoSymbols final : Symbols {
  Description describe(uint64_t, bool) override { return {}; }
};
std::unique_ptr<Symbols> openElfSymbols(const Binary &, const SymbolOptions &) {
  return std::make_unique<NoSymbols>();
}
void restoreCallers(Profile &, ArrayRef<Event *>, Binaries &,
                    const DebugSearch &) {}

static void report(const std::string &Path) {
  LoadOptions Options;
  Options.Symbols.Kallsyms = "/dev/null";
  Options.KeepSamples = true;
  Subject S;
  if (errorToBool(readPerfData(Path, Options, S.P)))
    return;
  for (Event &E : S.P.Events)
    if (!E.Stacks.empty())
      S.Events.push_back(&E);
  if (S.Events.empty() || errorToBool(Filter().apply(S)))
    return;
  resolveStacks(S.P, S.Events, Options);
  writeText(S, 10, nulls());
  writeFolded(S, nulls());
  writeDifference(S, S, 10, nulls());
  for (const Event *E : S.Events)
    writePprof(S.P, *E, nulls());
  consumeError(packPage(S, nullptr).takeError());
}

} // namespace fpchain::report

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  StringRef Input(reinterpret_cast<const char *>(Data), Size);
  if (Input.starts_with("_")) {
    fpchain::report::demangleD(Input);
    fpchain::report::demangleFortran(Input);
    return 0;
  }
  static const int File = memfd_create("profile", 0);
  if (ftruncate(File, 0) != 0 || pwrite(File, Data, Size, 0) != ssize_t(Size))
    abort();
  fpchain::report::report("/proc/self/fd/" + std::to_string(File));
  return 0;
}
