// `fpchain report`: the order of its steps.
#include "Command.h"
#include "Console.h"
#include "Events.h"
#include "Request.h"
#include "RunFiles.h"
#include "write/Output.h"
#include "write/Words.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::report;

static std::string offerChildren(ArrayRef<std::string> Files) {
  constexpr size_t MostNamed = 5;
  std::string Text = "other processes of this run wrote " +
                     join(Files.take_front(MostNamed), ", ");
  if (Files.size() > MostNamed)
    Text += " and " + utostr(Files.size() - MostNamed) + " more";
  return Text + "; --children takes them in";
}

static void warnOfLosses(const Profile &P) {
  if (uint64_t Dropped = droppedSamples(P))
    warn(P.Title + ": the recorder dropped " + Twine(Dropped) + " samples");
  if (uint64_t Lost = lostHits(P))
    warn(P.Title + ": " + Twine(Lost) + " hits lost");
}

/// Without a build id, only its date can show that a file was rebuilt.
static void warnOfLaterFiles(const Profile &P, ArrayRef<std::string> Paths) {
  sys::TimePoint<> Written;
  sys::fs::file_status Status;
  for (const std::string &Path : Paths) {
    if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status))
      return;
    Written = std::max(Written, Status.getLastModificationTime());
  }
  for (const Module &M : P.Modules)
    if (M.BuildId.empty() && !M.Code.empty() && !M.WasDeleted &&
        !sys::fs::status(M.Path, Status) &&
        Status.getLastModificationTime() > Written)
      warn(M.Path + " is newer than " + P.Title +
           ", which has no build id for it; its names may be wrong");
}

static Error load(std::vector<std::string> Paths, const Request &R,
                  Subject &S) {
  std::vector<std::string> Others = otherFilesOfRuns(Paths);
  for (const std::string &Path : concat<std::string>(Paths, Others))
    if (R.Output != "-" &&
        sys::fs::equivalent(Path == "-" ? "/dev/stdin" : Path, R.Output))
      return createStringError("-o " + R.Output +
                               " would overwrite the profile");
  if (R.WithChildren)
    append_range(Paths, std::exchange(Others, {}));

  Profile &P = S.P;
  P.Title = printable(Paths.front());
  if (Paths.size() > 1)
    P.Title += " and " + utostr(Paths.size() - 1) + " more";
  if (Error E = readPerfData(Paths, R.Loading, P))
    return E;
  if (Error E = chooseEvents(R, S))
    return E;
  warnOfLosses(P);
  if (S.Events.empty())
    return createStringError(P.Title + ": no samples; " +
                             (Others.empty()
                                  ? "did the program use any CPU time?"
                                  : offerChildren(Others)));
  if (!Others.empty())
    warn(offerChildren(Others));
  if (Error E = R.Keep.apply(S))
    return E;
  LoadOptions Loading = R.Loading;
  Loading.Symbols.OwnPerfMaps = [&](uint32_t Pid) {
    std::string Name = "perf-" + utostr(Pid) + ".map";
    std::vector<std::string> Places;
    Places.reserve(2 * Paths.size());
    for (const std::string &Path : Paths)
      Places.push_back((Path + ".files/" + Twine(Name)).str());
    for (const std::string &Path : Paths)
      Places.push_back(Path.substr(0, Path.rfind('/') + 1) + Name);
    return Places;
  };
  resolveStacks(P, S.Events, Loading);
  if (Loading.Symbols.Sysroot.empty())
    warnOfLaterFiles(P, Paths);
  return Error::success();
}

static Error writeTo(const std::string &Path,
                     function_ref<void(raw_ostream &)> Write) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC);
  if (!EC) {
    clearProgress();
    if (OS.is_displayed())
      stopProgress();
    OS.SetBufferSize(1 << 16);
    Write(OS);
    OS.flush();
    EC = OS.error();
    OS.clear_error();
  }
  if (EC)
    return createStringError("cannot write " +
                             (Path == "-" ? "standard output" : Path) + ": " +
                             EC.message());
  return Error::success();
}

/// Whatever can fail comes before the output is opened, and so emptied.
static Error writeReport(const Request &R, const Subject &S,
                         const Subject *Base) {
  if (R.Kind == Format::Html) {
    Expected<PageData> Data = packPage(S, Base);
    if (!Data)
      return Data.takeError();
    return writeTo(R.Output, [&](raw_ostream &OS) { writeHtml(*Data, OS); });
  }
  if (!R.Callers.empty()) {
    Expected<StringRef> Name = findFunction(S, printable(R.Callers));
    if (!Name)
      return Name.takeError();
    return writeTo(R.Output,
                   [&](raw_ostream &OS) { writeCallers(S, *Name, R.Top, OS); });
  }
  return writeTo(R.Output, [&](raw_ostream &OS) {
    if (Base)
      writeDifference(S, *Base, R.Top, OS);
    else if (R.Kind == Format::Text)
      writeText(S, R.Top, OS);
    else if (R.Kind == Format::Folded)
      writeFolded(S, OS);
    else
      writePprof(S.P, *S.Events.front(), OS);
  });
}

static Error runReport(Request &R) {
  if (R.Inputs.empty())
    if (Error E = newestProfile().moveInto(R.Inputs.emplace_back()))
      return E;
  Subject S, Base;
  if (Error E = load(R.Inputs, R, S))
    return E;
  if (R.Bases.empty())
    return writeReport(R, S, nullptr);

  if (Error E = load(R.Bases, R, Base))
    return E;
  if (none_of(S.Events, [&](Event *E) { return Base.counterpart(*E); }))
    return createStringError("cannot compare " + S.Events.front()->Name +
                             " in " + S.P.Title + " with " +
                             Base.Events.front()->Name + " in " + Base.P.Title);
  for (const Event *E : S.Events)
    if (!Base.counterpart(*E))
      warn(Base.P.Title + " has no " + E->Name + " to compare with");
  erase_if(S.Events, [&](Event *E) { return !Base.counterpart(*E); });
  erase_if(Base.Events, [&](Event *E) { return !S.counterpart(*E); });
  return writeReport(R, S, &Base);
}

static int run(ArrayRef<const char *> Args) {
  Request R;
  if (std::optional<int> Status = R.parse(Args))
    return *Status;
  Error E = runReport(R);
  clearProgress();
  return E ? fail(printable(toString(std::move(E)))) : 0;
}

static Command Report("report",
                      "turn a profile into a summary or a flame graph", run);
