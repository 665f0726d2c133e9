// `fpchain keep`, which whatever records or links for profiling can run.
#include "Keep.h"
#include "Command.h"
#include "Console.h"
#include "Load.h"
#include "support/KeptFiles.h"
#include "support/Options.h"

using namespace llvm;
using namespace fpchain;

static const char Usage[] = R"(usage: fpchain keep FILE...

Copies programs and libraries, or those that a profile has samples in, to
~/.cache/fpchain/build-id. Their profiles then keep their names after a rebuild.
FPCHAIN_KEEP names another folder; if it is empty, nothing is kept.
)";

Error report::keepFilesOfProfile(const std::string &Path) {
  Profile P;
  if (Error E = readPerfData(Path, {}, P))
    return E;
  keepProfiledFiles(P);
  return Error::success();
}

static int run(ArrayRef<const char *> Args) {
  Options O("keep", Usage);
  if (std::optional<int> Status = O.parse(Args))
    return *Status;
  if (O.operands().empty())
    return fail("name a program, a library or a profile to keep");
  for (const std::string &Path : O.operands()) {
    if (std::optional<ElfFile> File = ElfFile::open(Path)) {
      if (File->buildId().empty())
        report::warn(Path + " has no build id; link it with -Wl,--build-id");
      keepFile(*File);
      continue;
    }
    if (Error E = report::keepFilesOfProfile(Path))
      return fail(report::printable(toString(std::move(E))));
  }
  return 0;
}

static Command Keep("keep", "save a program's names for after a rebuild", run);
