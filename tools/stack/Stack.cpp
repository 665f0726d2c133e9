// `fpchain stack`: prints the stack of every thread.
#include "Command.h"
#include "Console.h"
#include "Print.h"
#include "support/Options.h"

using namespace llvm;
using namespace fpchain;

static const char Usage[] = R"(usage: fpchain stack [OPTIONS] PID
       fpchain stack [OPTIONS] --core FILE

Prints the stack of every thread of a process, which runs on, or of a core file.

  --core FILE      a core file, of any target
  --json           {"threads": [{"tid", "name", "end", "frames": [...]}]}
  --sysroot DIR    look for a core file's programs and libraries here first
  --debug-dir DIR  look for debug files here too; may be repeated
)";

static int run(ArrayRef<const char *> Args) {
  std::string Core;
  bool AsJson = false;
  report::SymbolOptions Search;
  Search.Lines = true;
  Options O("stack", Usage);
  O.text("--core", Core)
      .flag("--json", AsJson)
      .directory("--sysroot", Search.Sysroot)
      .list("--debug-dir", Search.DebugDirectories);
  if (std::optional<int> Status = O.parse(Args))
    return *Status;
  if (O.operands().size() != Core.empty())
    return fail(
        "give one process id, or --core FILE; see fpchain stack --help");

  stack::Snapshot S = Core.empty() ? stack::snapshotProcess(O.operands()[0])
                                   : stack::snapshotCore(Core, Search.Sysroot);
  if (!S.Error.empty())
    return fail(report::printable(S.Error));
  if (std::string Line = S.Space.pythonWarning(); !Line.empty())
    S.Warnings.push_back(Line);
  for (const std::string &Line : S.Warnings)
    report::warn(report::printable(Line));
  if (Core.empty())
    Search.OwnPerfMaps = [](uint32_t Pid) {
      return std::vector{process::ownPerfMap(Pid)};
    };
  report::Symbolizer Names(Search);
  (AsJson ? stack::printJson : stack::printText)(S, Names, outs());
  return 0;
}

static Command Stack("stack", "print the stacks of a process or a core file",
                     run);
