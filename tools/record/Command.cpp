// `fpchain record`, with what needs LLVM.
#include "Command.h"

#include "record/Settings.h"
#include "record/probe/llvm/DebugReader.h"
#include "support/KeptFiles.h"

using namespace fpchain;

static int run(llvm::ArrayRef<const char *> Args) {
  record::Settings Asked;
  Asked.KeepFile = [](const std::string &Path) {
    if (std::optional<ElfFile> File = ElfFile::open(Path))
      keepFile(*File);
  };
  Asked.Debug = &record::LlvmDebugReader;
  return record::runRecord(Args, Asked);
}

static Command Record("record", "profile a command or a running process", run);
