// `fpchain check`: proves that binaries keep the chain, or names the
// instruction that breaks it.
//
//   binary/    reads ELF files and their unwind tables
//   targets/   lifts each architecture's instructions to a common form
//   flow/      follows the paths of each function, and judges them
#include "Command.h"
#include "TargetTable.h"
#include "check/Session.h"
#include "support/Options.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::check;

namespace {

constexpr char Usage[] = R"(usage: fpchain check [OPTIONS] (FILE | --pid PID)...

Follows every path of every function in ELF programs, libraries, objects and
archives, and reports the instructions that break the frame-pointer chain.
A folder, a .deb or a process stands for all such files in it.

  --deps               also check the libraries that each file loads
  --strict             also fail on undecided functions and transparent callers
  --all                list every finding, not only the 10 worst functions
  --json               print every function's verdict as JSON
  --origin             also name the functions that fpchain did not compile
  --baseline=FILE      fail only on what is not in FILE, an earlier --json
  --exceptions=FILE    accept the functions that FILE lists, one a line:
                       FUNCTION [file=FILE] [problem=ID], with * as a wildcard
  --arm-record=LAYOUT  apcs, aapcs or r7 (default: as compiled, else apcs)
  --sysroot=DIR        look for libraries and debug files under DIR
  --jobs=N             use N threads (default: one a core)

Exit status: 0 no break, 1 a break, 2 a file could not be checked.
)";

constexpr int ExitBreak = 1;

struct Request {
  Sources Named;
  Baseline Known;
  Settings Options;
  Exceptions Accepted;
  bool Deps = false, Strict = false, All = false, Json = false, Origin = false;
};

std::optional<int> parseArguments(ArrayRef<const char *> Args, Request &R) {
  Options::Choices<fpchain_layout> Layouts;
  for (const targets::Variant &V : targets::Variants)
    if (!V.Record.empty())
      Layouts.emplace_back(V.Record, V.Layout);
  unsigned Jobs = 0;
  Options O("check", Usage);
  O.flag("--deps", R.Deps)
      .flag("--strict", R.Strict)
      .flag("--all", R.All)
      .flag("--json", R.Json)
      .flag("--origin", R.Origin)
      .value("--baseline",
             [&](const std::string &Path) {
               R.Options.Known = &R.Known;
               return toString(R.Known.read(Path));
             })
      .value("--pid",
             [&](const std::string &Id) { return R.Named.addProcess(Id); })
      .directory("--sysroot", R.Options.Search.Sysroot)
      .number("--jobs", Jobs, 1, 1024)
      .choice("--arm-record", "layout", R.Options.Layout, Layouts)
      .value("--exceptions", [&](const std::string &Path) {
        auto File = MemoryBuffer::getFile(Path);
        if (!File)
          return Path + ": " + File.getError().message();
        R.Options.Accepted = &R.Accepted;
        return toString(R.Accepted.parse(Path, (*File)->getBuffer()));
      });
  if (std::optional<int> Status = O.parse(Args))
    return Status;
  if (O.operands().empty() && R.Named.Files.empty())
    return fail("no file to check; see fpchain check --help");
  for (const std::string &Path : O.operands())
    R.Named.addPath(Path);
  if (R.Named.Files.empty())
    return fail("there is no machine code in what was named");
  R.Options.Search.DebugDirectories = R.Named.DebugFolders;
  parallel::strategy = hardware_concurrency(Jobs);
  R.Options.WantsAllDetails = R.All || R.Json || R.Options.Known;
  return std::nullopt;
}

/// Says nothing of an error that DebugInfo is about to recover from.
void onFatalError(void *, const char *Reason, bool) {
  if (!CrashRecoveryContext::GetCurrent())
    fail(Reason);
}

int run(ArrayRef<const char *> Args) {
  Request R;
  if (std::optional<int> Status = parseArguments(Args, R))
    return *Status;
  ScopedFatalErrorHandler Quiet(onFatalError);
  CrashRecoveryContext::Enable();
  std::vector<FileResult> Results = checkAll(R.Named.Files, R.Options, R.Deps);
  CrashRecoveryContext::Disable();

  R.Json ? printJson(outs(), Results, R.Strict)
         : printText(outs(), Results, R.All, R.Origin);
  outs().flush();
  int Status = 0;
  for (const FileResult &File : Results) {
    if (File.ErrorIsKnown)
      errs() << "fpchain: warning: " << File.Path << ": " << File.Error << '\n';
    if (File.hasNewError())
      Status = fail(File.Path + ": " + File.Error);
    else if (File.tally().fails(R.Strict))
      Status = std::max(Status, ExitBreak);
  }
  for (const std::string &Origin : R.Accepted.unused())
    errs() << "fpchain: warning: " << Origin
           << ": this exception matched no finding\n";
  if (std::error_code Failure = outs().error()) {
    outs().clear_error();
    return fail("cannot write the report: " + Failure.message());
  }
  return Status;
}

Command Check("check", "verify that binaries keep the chain", run);

} // namespace
