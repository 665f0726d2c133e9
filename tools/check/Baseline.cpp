#include "check/Baseline.h"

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
  std::optional<std::string> Error;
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
  return O && O.map("path", F.Path) && O.map("error", F.Error) &&
         O.map("functions", F.Functions);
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
    std::string Stem = fileStem(File.Path);
    Unreadable[Stem] += File.Error.has_value();
    for (const SavedFunction &F : File.Functions)
      for (Verdict V :
           {Verdict::Transparent, Verdict::Undecided, Verdict::Breaks})
        if (!F.Findings.empty() && F.Is == verdictName(V))
          Functions.insert(
              {{Stem, functionStem(F.Name.value_or(""))}, {V, F.Size}});
  }
  return Error::success();
}

/// Uses up the mildest known finding that is as bad as F's.
bool Baseline::take(const FileResult &File, const ReportedFunction &F,
                    bool SameSize) {
  auto [At, End] =
      Functions.equal_range({fileStem(File.Path), functionStem(F.Name)});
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

void Baseline::apply(MutableArrayRef<FileResult> Files) {
  // Sizes go first, so that the blame falls on a function that has changed.
  for (bool SameSize : {true, false})
    for (FileResult &File : Files)
      for (ReportedFunction &F : File.Functions)
        if (!F.Findings.empty() && !F.IsKnown && take(File, F, SameSize))
          F.IsKnown = F.IsExcepted = true;
  for (FileResult &File : Files) {
    sort(File.Functions, isWorse);
    if (unsigned &Left = Unreadable[fileStem(File.Path)];
        Left && !File.Error.empty()) {
      --Left;
      File.ErrorIsKnown = true;
    }
  }
}

} // namespace fpchain::check
