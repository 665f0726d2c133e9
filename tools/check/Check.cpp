// `fpchain check`: proves that binaries keep the chain, or names the
// instruction that breaks it.
//
//   binary/    reads ELF files and their unwind tables
//   targets/   lifts each architecture's instructions to a common form
//   flow/      follows the paths of each function, and judges them
#include "Command.h"
#include "TargetTable.h"
#include "check/Input.h"
#include "check/Libraries.h"
#include "support/Options.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::check;

namespace {

constexpr char Usage[] = R"(usage: fpchain check [OPTIONS] FILE...

Follows every path of every function in ELF programs, libraries, objects and
archives, and reports the instructions that break the frame-pointer chain.

  --deps               also check the libraries that each file loads
  --strict             also fail on undecided functions and transparent callers
  --all                list every finding, not only the 10 worst functions
  --json               print every function's verdict as JSON
  --exceptions=FILE    accept the functions that FILE lists, one a line:
                       FUNCTION [file=FILE] [problem=ID], with * as a wildcard
  --arm-record=LAYOUT  apcs, aapcs or r7 (default: as compiled, else apcs)
  --sysroot=DIR        look for libraries and debug files under DIR
  --jobs=N             use N threads (default: one a core)

Exit status: 0 no break, 1 a break, 2 a file could not be checked.
)";

constexpr int ExitBreak = 1;

struct Request {
  std::vector<std::string> Paths;
  Settings Options;
  Exceptions Accepted;
  bool Deps = false, Strict = false, All = false, Json = false;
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
      .directory("--sysroot", R.Options.Sysroot)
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
  R.Paths = O.operands();
  if (R.Paths.empty())
    return fail("no file to check; see fpchain check --help");
  parallel::strategy = hardware_concurrency(Jobs);
  R.Options.WantsAllDetails = R.All || R.Json;
  return std::nullopt;
}

/// Checks each file once, however many names and programs lead to it.
class Session {
public:
  const CheckedFile &check(StringRef Path, const Settings &,
                           StringRef NeededBy);
  void checkLibraries(StringRef Path, const CheckedFile &, Settings);
  std::vector<FileResult> takeResults();

private:
  std::deque<CheckedFile> Files;
  std::multimap<sys::fs::UniqueID, const CheckedFile *> Checked;
};

const CheckedFile &Session::check(StringRef Path, const Settings &Options,
                                  StringRef NeededBy) {
  sys::fs::UniqueID Id;
  bool Exists = !sys::fs::getUniqueID(Path, Id);
  if (Exists)
    for (auto [Same, File] : make_range(Checked.equal_range(Id)))
      if (!File->Arch || !Options.Layout || File->Layout == Options.Layout ||
          !is_contained(File->Arch->Layouts, *Options.Layout))
        return *File;
  CheckedFile &File = Files.emplace_back(checkFile(Path, Options));
  File.Result.NeededBy = NeededBy;
  if (Exists)
    Checked.emplace(Id, &File);
  return File;
}

/// Goes breadth first, as the loader does: a name once loaded is not sought
/// again.
void Session::checkLibraries(StringRef Path, const CheckedFile &Program,
                             Settings Options) {
  Options.Layout = Program.Layout; // One process has one layout.
  std::deque<LoadedFile> Loaded = {{Path.str(), Program.Loader}};
  LibraryFinder Finder(*Program.Arch, Loaded.front(), Options.Sysroot);
  StringSet<> Names = {Program.Loader.Name};
  if (const std::string &Loader = Program.Loader.Interpreter; !Loader.empty())
    Loaded.front().Loader.Needed.insert(Loaded.front().Loader.Needed.begin(),
                                        Loader);
  // musl's loader is also its C library.
  if (sys::path::filename(Program.Loader.Interpreter).starts_with("ld-musl-"))
    Names.insert("libc.so");

  for (size_t I = 0; I < Loaded.size(); ++I) {
    const LoadedFile &Parent = Loaded[I];
    for (const std::string &Name : Parent.Loader.Needed) {
      if (!Names.insert(Name).second)
        continue;
      std::optional<std::string> Found = Finder.find(Name, Parent);
      if (!Found) {
        FileResult &Missing = Files.emplace_back().Result;
        Missing.Path = Name;
        Missing.NeededBy = Parent.Path;
        Missing.Error = "not found, but " + Parent.Path +
                        " needs it; set LD_LIBRARY_PATH or --sysroot";
        continue;
      }
      const CheckedFile &Library = check(*Found, Options, Parent.Path);
      Names.insert(Library.Loader.Name);
      Loaded.push_back({*Found, Library.Loader, &Parent});
    }
  }
}

std::vector<FileResult> Session::takeResults() {
  std::vector<std::pair<Tally, size_t>> Ranked;
  Ranked.reserve(Files.size());
  for (CheckedFile &File : Files)
    Ranked.emplace_back(File.Result.tally(), Ranked.size());
  auto Rank = [](const Tally &T) {
    return std::tuple(T[Verdict::Breaks], T[Verdict::Undecided],
                      T.TransparentCallers);
  };
  sort(Ranked, [&](auto &A, auto &B) {
    return std::pair(Rank(B.first), A.second) <
           std::pair(Rank(A.first), B.second);
  });
  std::vector<FileResult> Results;
  Results.reserve(Files.size());
  for (auto &Entry : Ranked)
    Results.push_back(std::move(Files[Entry.second].Result));
  return Results;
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
  Session Files;
  for (StringRef Path : R.Paths)
    if (const CheckedFile &File = Files.check(Path, R.Options, "");
        R.Deps && File.Arch)
      Files.checkLibraries(Path, File, R.Options);
  CrashRecoveryContext::Disable();

  std::vector<FileResult> Results = Files.takeResults();
  R.Json ? printJson(outs(), Results, R.Strict)
         : printText(outs(), Results, R.All);
  outs().flush();
  int Status = 0;
  for (const FileResult &File : Results) {
    if (!File.Error.empty())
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
