#include "Outcome.h"

#include "base/FileName.h"
#include "formats/PerfEncoder.h"
#include "report/Keep.h"
#include "report/read/Fields.h"
#include "report/read/PerfFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <fstream>
#include <set>

using namespace llvm;
using namespace fpchain;

/// Nothing unless fpchain wrote the file.
static std::optional<perfdata::Stamp> readStamp(const std::string &Path) {
  perfdata::Preamble Start;
  if (!sys::fs::is_regular_file(Path) ||
      !std::ifstream(Path, std::ios::binary)
           .read(reinterpret_cast<char *>(&Start), sizeof Start) ||
      memcmp(Start.Stamp.Magic, perfdata::StampMagic,
             sizeof Start.Stamp.Magic) != 0)
    return std::nullopt;
  return Start.Stamp;
}

/// Follows the sampler's rule for a name.
static std::string expand(StringRef Pattern, uint64_t Pid, bool IsChild) {
  std::string Name;
  raw_string_ostream Stream(Name);
  if (!base::expandFileName(Stream, Pattern.str().c_str(), int(Pid)) && IsChild)
    Stream << '.' << Pid;
  return Name;
}

static void printSummary(const std::string &Path) {
  auto File = expectedToOptional(report::PerfFile::open(Path));
  if (!File)
    return;
  uint64_t Samples = 0, Dropped = 0;
  while (std::optional<report::Record> R = File->Streams.front().next()) {
    Samples += R->Type == PERF_RECORD_SAMPLE;
    if (R->Type == PERF_RECORD_LOST_SAMPLES)
      Dropped += report::Fields(R->Body).u64();
  }
  errs() << "fpchain: wrote " << Samples << " samples to " << Path;
  if (Dropped)
    errs() << "; " << Dropped << " more were dropped";
  errs() << '\n';
}

/// So that the profile has its names after a rebuild.
static void keepFilesOf(const std::string &Path) {
  consumeError(report::keepFilesOfProfile(Path));
}

static bool isDescendant(const perfdata::Stamp &S,
                         const perfdata::Stamp &First) {
  // Older samplers do not name the run.
  return S.BootHash == First.BootHash && S.StartTicks >= First.StartTicks &&
         (S.Pid != First.Pid || S.StartTicks != First.StartTicks) &&
         (!S.RunPid || S.RunPid == First.Pid);
}

static void printChildren(StringRef Pattern, const perfdata::Stamp &First) {
  std::string Folder =
      sys::path::parent_path(expand(Pattern, First.Pid, false)).str();
  std::set<std::string> Files;
  std::error_code Failed;
  for (sys::fs::directory_iterator It(Folder.empty() ? "." : Folder, Failed),
       End;
       !Failed && It != End; It.increment(Failed)) {
    StringRef Name = sys::path::filename(It->path());
    auto Stamp = any_of(Name, isDigit) ? readStamp(It->path()) : std::nullopt;
    if (!Stamp || !isDescendant(*Stamp, First))
      continue;
    // Processes with the same id add a suffix.
    std::string Expected = expand(Pattern, Stamp->Pid, true);
    if (Name.consume_front(sys::path::filename(Expected)))
      Files.insert(Expected + Name.str());
  }
  for_each(Files, keepFilesOf);
  constexpr size_t MaxListed = 8;
  if (Files.size() > MaxListed) {
    errs() << "fpchain: " << Files.size()
           << " child processes wrote files of their own, such as "
           << *Files.begin() << '\n';
    return;
  }
  for (const std::string &Path : Files)
    printSummary(Path);
}

void fpchain::record::printOutcome(StringRef Pattern, uint32_t Pid,
                                   StringRef Program) {
  // The first name may have been in use by another run.
  std::string Name = expand(Pattern, Pid, false);
  for (const std::string &Path : {Name, Name + "." + utostr(Pid)})
    if (auto Stamp = readStamp(Path); Stamp && Stamp->Pid == Pid) {
      printSummary(Path);
      keepFilesOf(Path);
      return printChildren(Pattern, *Stamp);
    }
  errs() << "fpchain: warning: " << Program << " left no profile in " << Name
         << '\n';
}
