#include "check/Baseline.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpchain::check {

static std::string fileStem(StringRef Path) {
  static const Regex Version("(-[0-9.]+)?\\.so(\\.[0-9]+)*$");
  return Version.sub(".so", json::fixUTF8(sys::path::filename(Path)));
}

/// Drops the numbers of clones, such as .part.0 or .llvm.123, and Rust's hash.
static std::string functionStem(StringRef Name) {
  static const Regex Suffix(
      "(17h[0-9a-f]{16}E)?(\\.[a-z_]+\\.[0-9]+|\\.[0-9]+)*$");
  return Suffix.sub("", json::isUTF8(Name) ? Name : json::fixUTF8(Name));
}

namespace {

struct SavedFinding {};

struct SavedFunction {
  std::optional<std::string> Name;
  std::string Is;
  uint64_t Size;
  std::vector<SavedFinding> Findings;
};

struct SavedFile {
  std::string Path;
  std::optional<std::string> Target, Error;
  std::vector<SavedFunction> Functions;
};

bool fromJSON(const json::Value &, SavedFinding &, json::Path) { return true; }

bool fromJSON(const json::Value &V, SavedFunction &F, json::Path P) {
  json::ObjectMapper O(V, P);
  return O && O.map("name", F.Name) && O.map("verdict", F.Is) &&
         O.map("size", F.Size) && O.map("findings", F.Findings);
}

bool fromJSON(const json::Value &V, SavedFile &F, json::Path P) {
  json::ObjectMapper O(V, P);
  return O && O.map("path", F.Path) && O.map("target", F.Target) &&
         O.map("error", F.Error) && O.map("functions", F.Functions);
}

} // namespace

Error Baseline::read(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  auto NotOurs = [&](Error Why) {
    return createStringError(Path +
                             ": not a report of `fpchain check --json`: " +
                             toString(std::move(Why)));
  };
  StringRef Text = (*Buffer)->getBuffer();
  Text.consume_front("\xef\xbb\xbf");
  Expected<json::Value> Report = json::parse(Text);
  if (!Report)
    return NotOurs(Report.takeError());
  std::vector<SavedFile> Files;
  json::Path::Root Root("report");
  if (json::ObjectMapper O(*Report, Root); !O || !O.map("files", Files))
    return NotOurs(Root.getError());

  for (const SavedFile &File : Files) {
    KnownFile New{File.Path, File.Target.value_or(""), NumReports,
                  File.Error.has_value()};
    for (const SavedFunction &F : File.Functions)
      for (Verdict V :
           {Verdict::Transparent, Verdict::Undecided, Verdict::Breaks})
        if (!F.Findings.empty() && F.Is == verdictName(V))
          New.Functions.insert(
              {functionStem(F.Name.value_or("")), {V, F.Size}});
    ByStem[fileStem(File.Path)].push_back(std::move(New));
  }
  ++NumReports;
  return Error::success();
}

/// 0 for another target's file; else 1, and 1 for each folder that both paths
/// end in.
unsigned Baseline::KnownFile::likeness(const FileResult &File) const {
  if (!Target.empty() && !File.Target.empty() && Target != File.Target)
    return 0;
  StringRef Ours = sys::path::parent_path(Path);
  StringRef Theirs = sys::path::parent_path(File.Path);
  auto Start = sys::path::rbegin(Ours);
  auto Different =
      std::mismatch(Start, sys::path::rend(Ours), sys::path::rbegin(Theirs),
                    sys::path::rend(Theirs))
          .first;
  unsigned Count = 1;
  for (; Start != Different; ++Start)
    ++Count;
  return Count;
}

/// Uses up the mildest known finding that is as bad as F's.
bool Baseline::KnownFile::take(const ReportedFunction &F, bool SameSize) {
  auto [At, End] = Functions.equal_range(functionStem(F.Name));
  auto Best = End;
  for (; At != End; ++At)
    if (At->second.Is >= F.Is && (!SameSize || At->second.Size == F.Size) &&
        (Best == End || At->second.Is < Best->second.Is))
      Best = At;
  if (Best == End)
    return false;
  Functions.erase(Best);
  return true;
}

/// For each file, its earlier selves: of those with its name, the ones that are
/// most like it in their report, and no more like another file.
std::vector<std::vector<Baseline::KnownFile *>>
Baseline::pair(ArrayRef<FileResult> Files) {
  DenseMap<const KnownFile *, unsigned> BestOfOld;
  DenseMap<std::pair<const FileResult *, unsigned>, unsigned> BestOfNew;
  for (const FileResult &File : Files)
    for (const KnownFile &Old : ByStem[fileStem(File.Path)])
      for (unsigned *Best : {&BestOfOld[&Old], &BestOfNew[{&File, Old.Report}]})
        *Best = std::max(*Best, Old.likeness(File));

  std::vector<std::vector<KnownFile *>> Earlier(Files.size());
  for (auto [File, Olds] : zip(Files, Earlier))
    for (KnownFile &Old : ByStem[fileStem(File.Path)])
      if (unsigned Score = Old.likeness(File);
          Score && Score == BestOfOld[&Old] &&
          Score == BestOfNew[{&File, Old.Report}])
        Olds.push_back(&Old);
  return Earlier;
}

void Baseline::apply(MutableArrayRef<FileResult> Files) {
  std::vector<std::vector<KnownFile *>> Earlier = pair(Files);
  // Sizes go first, so that the blame falls on a function that has changed.
  for (bool SameSize : {true, false})
    for (auto [File, Olds] : zip(Files, Earlier))
      for (ReportedFunction &F : File.Functions)
        for (KnownFile *Old : Olds)
          if (!F.Findings.empty() && !F.IsKnown && Old->take(F, SameSize))
            F.IsKnown = F.IsExcepted = true;
  for (auto [File, Olds] : zip(Files, Earlier)) {
    sort(File.Functions, isWorse);
    for (KnownFile *Old : Olds)
      if (File.hasNewError())
        File.ErrorIsKnown = std::exchange(Old->WasUnreadable, false);
  }
}

} // namespace fpchain::check
