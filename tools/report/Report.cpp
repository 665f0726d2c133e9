// `fpchain report`: its command line, and the order of its steps.
#include "Command.h"
#include "Console.h"
#include "names/Verdict.h"
#include "read/PerfReader.h"
#include "write/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::report;

static const char Usage[] = R"(usage: fpchain report [FILE...] [OPTIONS]

Reads profiles from -p, `fpchain record` or `perf record -g`, and adds them up.
FILE defaults to the newest fpchain-*.data or perf.data here; - is standard input.

  --format=FORMAT   text, folded, pprof or html (a flame graph); by default what
                    the output's name suggests, or else text
  -o FILE           write to FILE and not to standard output
  --top=N           rows in each table of the text format (10)
  --event=NAME      the event to show, if several were recorded
  --sysroot=DIR     where the files of the profiled machine are
  --debug-dir=DIR   another place for debug files; may be repeated
  --kallsyms=FILE   a copy of the profiled kernel's /proc/kallsyms
  --no-inlines      read no DWARF: faster, but without inlined frames or lines
)";

namespace {

enum class Format { Text, Folded, Pprof, Html };

struct Options {
  std::vector<std::string> Inputs;
  std::string Output = "-";
  std::optional<Format> Kind;
  std::string EventName;
  unsigned Top = 10;
  SymbolOptions Symbols;
  bool WantsHelp = false;
};

} // namespace

static std::optional<Format> formatNamed(StringRef Name) {
  return StringSwitch<std::optional<Format>>(Name)
      .Case("text", Format::Text)
      .Case("folded", Format::Folded)
      .Case("pprof", Format::Pprof)
      .Case("html", Format::Html)
      .Default(std::nullopt);
}

static Error setOption(StringRef Name, StringRef Value, Options &O) {
  if (Name == "-o" || Name == "--output") {
    O.Output = Value.str();
  } else if (Name == "--format") {
    if (!(O.Kind = formatNamed(Value)))
      return createStringError("unknown format '" + Value +
                               "'; choose text, folded, pprof or html");
  } else if (Name == "--top") {
    if (Value.getAsInteger(10, O.Top) || O.Top == 0)
      return createStringError("--top needs a positive number, not '" + Value +
                               "'");
  } else if (Name == "--event") {
    O.EventName = Value.str();
  } else if (Name == "--kallsyms") {
    if (!sys::fs::is_regular_file(Value))
      return createStringError(Name + ": " + Value + " is not a file");
    O.Symbols.Kallsyms = Value.str();
  } else if (!sys::fs::is_directory(Value)) {
    return createStringError(Name + ": " + Value + " is not a directory");
  } else if (Name == "--sysroot") {
    O.Symbols.Sysroot = Value.rtrim('/').str();
  } else {
    O.Symbols.DebugDirectories.push_back(Value.str());
  }
  return Error::success();
}

static Error parse(ArrayRef<const char *> Args, Options &O) {
  static constexpr StringLiteral WithValue[] = {
      "-o",      "--output",   "--format",  "--top",
      "--event", "--kallsyms", "--sysroot", "--debug-dir"};
  while (!Args.empty()) {
    StringRef Arg = Args.consume_front();
    auto [Name, Value] = Arg.split('=');
    if (Arg == "--") {
      O.Inputs.insert(O.Inputs.end(), Args.begin(), Args.end());
      break;
    }
    if (Arg == "--help" || Arg == "-h") {
      O.WantsHelp = true;
    } else if (Arg == "--no-inlines") {
      O.Symbols.Inlines = false;
    } else if (is_contained(WithValue, Name)) {
      if (Name == Arg && !Args.empty())
        Value = Args.consume_front();
      if (Value.empty())
        return createStringError(Name + " needs a value");
      if (Error E = setOption(Name, Value, O))
        return E;
    } else if (Arg.starts_with("-") && Arg != "-") {
      return createStringError("unknown option '" + Arg +
                               "'; see fpchain report --help");
    } else {
      O.Inputs.push_back(Arg.str());
    }
  }
  return Error::success();
}

static Expected<std::string> newestProfile() {
  std::optional<std::pair<sys::TimePoint<>, std::string>> Newest;
  std::error_code EC;
  for (sys::fs::directory_iterator Entry(".", EC), End; !EC && Entry != End;
       Entry.increment(EC)) {
    StringRef Name = sys::path::filename(Entry->path());
    if (Name != "perf.data" &&
        !(Name.starts_with("fpchain-") && Name.ends_with(".data")))
      continue;
    if (auto Status = Entry->status()) {
      std::pair Found(Status->getLastModificationTime(), Name.str());
      if (!Newest || *Newest < Found)
        Newest = Found;
    }
  }
  if (!Newest)
    return createStringError("no fpchain-*.data or perf.data here; name a "
                             "profile, or see fpchain report --help");
  return Newest->second;
}

static Error applyDefaults(Options &O) {
  if (O.Inputs.empty())
    if (Error E = newestProfile().moveInto(O.Inputs.emplace_back()))
      return E;
  StringRef Output = O.Output;
  if (!O.Kind)
    O.Kind =
        Output.ends_with(".pb.gz")
            ? Format::Pprof
            : formatNamed(Output.rsplit('.').second).value_or(Format::Text);
  O.Symbols.Lines = O.Kind == Format::Pprof;

  if (O.Kind == Format::Pprof && Output == "-" && outs().is_displayed())
    return createStringError("pprof is a binary format; name a file with -o");
  for (const std::string &Input : O.Inputs)
    if (Output != "-" &&
        sys::fs::equivalent(Input == "-" ? "/dev/stdin" : Input, Output))
      return createStringError("-o " + Output + " would overwrite the profile");
  return Error::success();
}

static Expected<Event &> chooseEvent(Profile &P, StringRef Wanted) {
  Event *Chosen = nullptr;
  std::vector<StringRef> Names;
  for (Event &E : P.Events) {
    if (E.Stacks.empty())
      continue;
    Names.emplace_back(E.Name);
    // perf appends modifiers, as in cycles:ppp and cycles/period=9/.
    StringRef Rest = E.Name;
    bool Matches = Wanted.empty() || (Rest.consume_front(Wanted) &&
                                      Rest.find_first_of(":/") == 0);
    if (E.Name == Wanted || (Matches && !Chosen))
      Chosen = &E;
  }
  if (Names.empty())
    return createStringError(P.Title +
                             ": no samples; did the program use any CPU time?");
  if (!Chosen)
    return createStringError("no samples of '" + Wanted + "'; " + P.Title +
                             " has " + join(Names, ", "));
  if (Wanted.empty() && Names.size() > 1)
    warn("showing " + Chosen->Name + "; --event chooses among " +
         join(Names, ", "));
  return *Chosen;
}

static Error writeOutput(const Profile &P, const Event &E, const Options &O) {
  std::error_code EC;
  raw_fd_ostream OS(O.Output, EC);
  if (!EC) {
    clearProgress();
    if (OS.is_displayed())
      stopProgress();
    OS.SetBufferSize(1 << 16);
    switch (*O.Kind) {
    case Format::Text:
      writeText(P, E, O.Top, OS);
      break;
    case Format::Folded:
      writeFolded(P, E, OS);
      break;
    case Format::Pprof:
      writePprof(P, E, OS);
      break;
    case Format::Html:
      writeHtml(P, E, OS);
      break;
    }
    OS.flush();
    EC = OS.error();
    OS.clear_error();
  }
  if (EC)
    return createStringError("cannot write " +
                             (O.Output == "-" ? "standard output" : O.Output) +
                             ": " + EC.message());
  return Error::success();
}

static Error runReport(ArrayRef<const char *> Args) {
  Options O;
  if (Error E = parse(Args, O))
    return E;
  if (O.WantsHelp) {
    outs() << Usage;
    return Error::success();
  }
  if (Error E = applyDefaults(O))
    return E;

  Profile P;
  P.Title = printable(O.Inputs.front());
  if (O.Inputs.size() > 1)
    P.Title += " and " + utostr(O.Inputs.size() - 1) + " more";
  if (Error E = readPerfData(O.Inputs, P))
    return E;
  Expected<Event &> Chosen = chooseEvent(P, O.EventName);
  if (!Chosen)
    return Chosen.takeError();
  if (P.DroppedSamples)
    warn(P.Title + ": the recorder dropped " + Twine(P.DroppedSamples) +
         " samples");
  symbolize(P, *Chosen, O.Symbols);
  judgeStacks(P, *Chosen);
  return writeOutput(P, *Chosen, O);
}

static int run(ArrayRef<const char *> Args) {
  Error E = runReport(Args);
  clearProgress();
  return E ? fail(printable(toString(std::move(E)))) : 0;
}

static Command Report("report",
                      "turn a profile into a summary or a flame graph", run);
