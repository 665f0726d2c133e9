// `fpchain record`: reads the options and chooses an engine.
#include "Command.h"
#include "signal/Launch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::record;

static const char Usage[] = R"(usage: fpchain record [-o FILE] -- COMMAND...

Runs a dynamically linked program as if it had been built with -p, and exits
as it does.

  -o FILE  where the profile goes; %p is the process id. Without %p, child
           processes add .PID. The default is $FPCHAIN_OUTPUT, or else
           fpchain-%p.data.

FPCHAIN_HZ sets the samples for each second of CPU time (997).
)";

static int run(ArrayRef<const char *> Args) {
  // With %r, the variable belongs to a profiled program that started this one.
  StringRef Pattern = getenv("FPCHAIN_OUTPUT");
  if (Pattern.empty() || Pattern.contains("%r"))
    Pattern = "fpchain-%p.data";
  while (!Args.empty() && Args.front()[0] == '-') {
    StringRef Option = Args.consume_front();
    if (Option == "--")
      break;
    if (Option == "--help" || Option == "-h") {
      outs() << Usage;
      return 0;
    }
    if (!Option.consume_front("-o"))
      return fail("unknown option '" + Option + "'; see fpchain record --help");
    Pattern = Option.empty() && !Args.empty() ? Args.consume_front() : Option;
    if (Pattern.empty() || Pattern == "--")
      return fail("-o needs a file name");
  }
  if (Args.empty() || !*Args.front())
    return fail("no command to run; see fpchain record --help");

  StringRef Name = Args.front();
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (!Path || !sys::fs::exists(*Path)) {
    fail(Name + ": command not found");
    return ExitNotFound;
  }
  if (!sys::fs::can_execute(*Path)) {
    fail(Name + " is not executable");
    return ExitCannotRun;
  }
  return runWithSampler(*Path, Args, Pattern.str());
}

static Command Record("record", "profile a program that was not built with -p",
                      run);
