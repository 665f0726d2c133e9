// A libFuzzer target: reads its input as a profile, and writes every format.
#include "names/Verdict.h"
#include "read/PerfReader.h"
#include "write/Output.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace fpchain::report;

// The files that a profile names are LLVM's to parse, and would slow the search.
std::unique_ptr<Symbols>
fpchain::report::openElfSymbols(const Module &, const SymbolOptions &) {
  return nullptr;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static const int File = memfd_create("profile", 0);
  if (ftruncate(File, 0) != 0 || pwrite(File, Data, Size, 0) != ssize_t(Size))
    abort();
  Profile P;
  if (errorToBool(readPerfData("/proc/self/fd/" + std::to_string(File), P)))
    return 0;
  for (Event &E : P.Events) {
    if (E.Stacks.empty())
      continue;
    SymbolOptions Options;
    Options.Kallsyms = "/dev/null";
    symbolize(P, E, Options);
    judgeStacks(P, E);
    writeText(P, E, 10, llvm::nulls());
    writeFolded(P, E, llvm::nulls());
    writePprof(P, E, llvm::nulls());
    writeHtml(P, E, llvm::nulls());
  }
  return 0;
}
