#include "Request.h"
#include "Command.h"
#include "Console.h"
#include "support/Options.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace fpchain::report {

static const char Usage[] = R"(usage: fpchain report [FILE...] [OPTIONS]

Reads profiles from -p, `fpchain record` or `perf record -g`, and adds them up.
FILE defaults to the newest fpchain-*.data or perf.data here; - is standard input.

  --format=FORMAT     text, folded, pprof or html (a page to explore); by default
                      what the output's name suggests, or else text
  -o FILE             write to FILE and not to standard output
  --top=N             rows in each table of the text format (10)
  --callers=FUNCTION  in text, the tree of one function's callers
  --diff=BASE         in text or html, what changed since the profile BASE

Which samples:
  --children          add the files of the run's other processes
  --process=NAME|PID  only this process; may be repeated
  --thread=NAME|TID   only this thread; may be repeated
  --time=FROM-TO      only these seconds of the run, as in 1.5-3 or 2-
  --event=NAME        the event to show, if several were recorded

Names and stacks:
  --sysroot=DIR       where the files of the profiled machine are
  --debug-dir=DIR     another place for debug files; may be repeated
  --kallsyms=FILE     a copy of the profiled kernel's /proc/kallsyms
  --no-inlines        read no DWARF: faster, but without inlined frames or lines
  --no-mend           do not restore the callers that perf's walk skipped
  --interpreter-frames  show CPython's own C frames among Python's
)";

static Expected<Format> formatOfFile(StringRef Path) {
  std::string Name = Path.lower();
  StringRef Ending = sys::path::extension(Name);
  if (Ending == ".html" || Ending == ".htm")
    return Format::Html;
  if (Ending == ".folded" || Ending == ".collapsed")
    return Format::Folded;
  if (Ending == ".pprof" || StringRef(Name).ends_with(".pb.gz"))
    return Format::Pprof;
  // Text in a file of one of these names would be a broken file.
  if (is_contained({".svg", ".png", ".jpg", ".jpeg", ".gif", ".pdf", ".json",
                    ".csv", ".xml", ".gz", ".pb"},
                   Ending))
    return createStringError(
        "-o " + Path + ": there is no such format; name a .html file for a " +
        "flame graph, or choose text, folded, pprof or html with --format");
  return Format::Text;
}

static Error settle(Request &R, std::optional<Format> Named) {
  if (Named)
    R.Kind = *Named;
  else if (Error E = formatOfFile(R.Output).moveInto(R.Kind))
    return E;
  if (R.Kind == Format::Pprof && R.Output == "-" && outs().is_displayed())
    return createStringError("pprof is a binary format; name a file with -o");
  if (!R.Callers.empty() && (R.Kind != Format::Text || !R.Bases.empty()))
    return createStringError("--callers is for the text format, without "
                             "--diff; on the page, choose the function");
  if (!R.Bases.empty() && R.Kind != Format::Text && R.Kind != Format::Html)
    return createStringError("--diff is for the text and html formats");

  SymbolOptions &Symbols = R.Loading.Symbols;
  Symbols.Sysroot = StringRef(Symbols.Sysroot).rtrim('/').str();
  Symbols.Lines = R.Kind == Format::Pprof || R.Kind == Format::Html;
  R.Loading.KeepSamples = R.Kind == Format::Html || !R.Keep.isEmpty();
  return Error::success();
}

std::optional<int> Request::parse(ArrayRef<const char *> Args) {
  SymbolOptions &Symbols = Loading.Symbols;
  std::optional<Format> Named;
  Options O("report", Usage);
  O.text("-o --output", Output)
      .choice<Format>("--format", "format", Named,
                      {{"text", Format::Text},
                       {"folded", Format::Folded},
                       {"pprof", Format::Pprof},
                       {"html", Format::Html}})
      .value("--top",
             [&](const std::string &Rows) {
               return StringRef(Rows).getAsInteger(10, Top) || !Top
                          ? "--top needs a positive number, not '" + Rows + "'"
                          : "";
             })
      .text("--callers", Callers)
      .list("--diff", Bases)
      .flag("--children", WithChildren)
      .list("--process", Keep.Processes)
      .list("--thread", Keep.Threads)
      .value("--time", [&](StringRef Range) { return Keep.setRange(Range); })
      .text("--event", EventName)
      .directory("--sysroot", Symbols.Sysroot)
      .value("--debug-dir",
             [&](const std::string &Path) {
               Symbols.DebugDirectories.push_back(Path);
               return sys::fs::is_directory(Path)
                          ? ""
                          : "--debug-dir: " + Path + " is not a directory";
             })
      .value("--kallsyms",
             [&](const std::string &Path) {
               Symbols.Kallsyms = Path;
               return sys::fs::is_regular_file(Path)
                          ? ""
                          : "--kallsyms: " + Path + " is not a file";
             })
      .flag("--no-inlines", Symbols.Inlines, false)
      .flag("--interpreter-frames", Loading.HidesInterpreter, false)
      .flag("--no-mend", Loading.MendCallers, false);
  if (std::optional<int> Status = O.parse(Args))
    return Status;
  Inputs = O.operands();
  if (Error E = settle(*this, Named))
    return fail(printable(toString(std::move(E))));
  return std::nullopt;
}

} // namespace fpchain::report
