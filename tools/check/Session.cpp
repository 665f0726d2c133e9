#include "check/Session.h"
#include "check/Libraries.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpchain::check {
namespace {

class Session {
public:
  const CheckedFile &check(const Source &, const Settings &,
                           StringRef NeededBy);
  void checkLibraries(const Source &, const CheckedFile &, Settings);
  std::vector<FileResult> takeResults(Baseline *);

private:
  std::deque<CheckedFile> Files;
  std::multimap<sys::fs::UniqueID, const CheckedFile *> Checked;
  /// The libraries in folders and packages, by soname. They stand in for
  /// installed ones.
  std::map<std::pair<const Target *, std::string>, Source> Shipped;
};

} // namespace

const CheckedFile &Session::check(const Source &From, const Settings &Options,
                                  StringRef NeededBy) {
  sys::fs::UniqueID Id;
  bool Exists = From.Error.empty() && !sys::fs::getUniqueID(From.Path, Id);
  if (Exists)
    for (auto [Same, File] : make_range(Checked.equal_range(Id)))
      if (!File->Arch || !Options.Layout || File->Layout == Options.Layout ||
          !is_contained(File->Arch->Layouts, *Options.Layout))
        return *File;
  CheckedFile &File = Files.emplace_back(checkFile(From, Options));
  File.Result.NeededBy = NeededBy;
  if (Exists)
    Checked.emplace(Id, &File);
  if (From.IsFound && !File.Loader.Name.empty())
    Shipped.insert({{File.Arch, File.Loader.Name}, From});
  if (From.IsFound && File.Result.Error == Image::OnlyDebugInformation)
    File.IsLeftOut = true;
  return File;
}

/// Goes breadth first, as the loader does: a name once loaded is not sought
/// again.
void Session::checkLibraries(const Source &From, const CheckedFile &Program,
                             Settings Options) {
  Options.Layout = Program.Layout; // One process has one layout.
  std::deque<LoadedFile> Loaded = {{From.Path, From.Name, Program.Loader}};
  LibraryFinder Finder(*Program.Arch, Loaded.front(), Options.Search.Sysroot);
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
      std::optional<Source> Found;
      if (auto Own = Shipped.find({Program.Arch, Name});
          From.IsFound && Own != Shipped.end())
        Found = Own->second;
      else if (std::optional<std::string> Path = Finder.find(Name, Parent))
        Found = Source{*Path, *Path};
      if (!Found) {
        FileResult &Missing = Files.emplace_back().Result;
        Missing.Path = Name;
        Missing.NeededBy = Parent.Name;
        Missing.Error = "not found, but " + Parent.Name +
                        " needs it; set LD_LIBRARY_PATH or --sysroot";
        continue;
      }
      const CheckedFile &Library = check(*Found, Options, Parent.Name);
      Names.insert(Library.Loader.Name);
      Loaded.push_back({Found->Path, Found->Name, Library.Loader, &Parent});
    }
  }
}

std::vector<FileResult> Session::takeResults(Baseline *Known) {
  std::vector<FileResult> Results;
  for (CheckedFile &File : Files)
    if (!File.IsLeftOut)
      Results.push_back(std::move(File.Result));
  if (Known)
    Known->apply(Results);
  StringMap<std::tuple<size_t, size_t, size_t>> Ranks;
  for (const FileResult &File : Results) {
    Tally T = File.tally();
    Ranks[File.Path] = {T[Verdict::Breaks], T[Verdict::Undecided],
                        T.TransparentCallers};
  }
  stable_sort(Results, [&](const FileResult &A, const FileResult &B) {
    return Ranks.at(A.Path) > Ranks.at(B.Path);
  });
  return Results;
}

std::vector<FileResult> checkAll(ArrayRef<Source> Named,
                                 const Settings &Options, bool WithLibraries) {
  Session All;
  std::vector<const CheckedFile *> Checked;
  for (const Source &From : Named)
    Checked.push_back(&All.check(From, Options, ""));
  for (auto [From, File] : zip(Named, Checked))
    if (WithLibraries && File->Arch)
      All.checkLibraries(From, *File, Options);
  return All.takeResults(Options.Known);
}

} // namespace fpchain::check
