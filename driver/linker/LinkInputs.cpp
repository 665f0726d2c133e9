// Follows a linker's command line to its files: through -L, archives and the
// scripts that stand in for libraries.
#include "LinkInputs.h"

#include <algorithm>
#include <ar.h>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tuple>
#include <unistd.h>

using namespace fpchain::driver;
using std::string_view;

static constexpr string_view ThinMagic = "!<thin>\n";

namespace {
/// Empty unless the path names a regular file: a pipe can be read only once.
class Mapping {
public:
  explicit Mapping(const std::string &Path) {
    struct stat Status;
    if (stat(Path.c_str(), &Status) != 0 || !S_ISREG(Status.st_mode))
      return;
    int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
    if (File < 0)
      return;
    void *At = mmap(nullptr, Status.st_size, PROT_READ, MAP_PRIVATE, File, 0);
    close(File);
    if (At != MAP_FAILED)
      Data = {static_cast<char *>(At), static_cast<size_t>(Status.st_size)};
  }
  Mapping(const Mapping &) = delete;
  ~Mapping() {
    if (!Data.empty())
      munmap(const_cast<char *>(Data.data()), Data.size());
  }

  string_view Data;
};
} // namespace

static bool isOneOf(const std::string &Option, string_view Options) {
  return contains(Options, ' ' + Option + ' ');
}

/// Splits a command line into options with their values, and files, which are
/// values of the empty option. Options lose their dashes.
static std::vector<std::pair<std::string, std::string>>
parseOptions(const Arguments &Args) {
  // These take a value that could be mistaken for an input.
  constexpr string_view WithValue =
      " o output l library L library-path T script b format m h soname e u y z"
      " R rpath rpath-link dynamic-linker plugin Map version-script sysroot"
      " undefined require-defined mllvm dynamic-list just-symbols "
      "dependency-file retain-symbols-file ";
  std::vector<std::pair<std::string, std::string>> Options;
  for (size_t I = 0; I < Args.size(); ++I) {
    const std::string &Arg = Args[I];
    if (Arg.size() < 2 || Arg[0] != '-') {
      Options.emplace_back("", Arg);
      continue;
    }
    std::string Name = Arg.substr(Arg[1] == '-' ? 2 : 1);
    size_t Equals = Name.find('=');
    if (isOneOf(Name, WithValue) && I + 1 < Args.size())
      Options.emplace_back(Name, Args[++I]);
    else if (Equals > 1 && isOneOf(Name.substr(0, Equals), WithValue))
      Options.emplace_back(Name.substr(0, Equals), Name.substr(Equals + 1));
    else if (isOneOf(Arg.substr(1, 1), " l L o T u "))
      Options.emplace_back(Arg.substr(1, 1), Arg.substr(2));
    else
      Options.emplace_back(Name, "");
  }
  return Options;
}

LinkInputs::LinkInputs(const Arguments &Args, Inspector Inspect) {
  Found.Inspect = std::move(Inspect);
  auto Options = parseOptions(Args);
  for (const auto &[Option, Value] : Options)
    if (Option == "sysroot")
      Sysroot = Value;
  for (const auto &[Option, Value] : Options)
    if (Option == "L" || Option == "library-path")
      Folders.push_back(underSysroot(Value));

  bool IsRawData = false;
  std::vector<std::pair<bool, bool>> Saved;
  for (const auto &[Option, Value] : Options) {
    if (Option.empty()) {
      // clang passes a start file that it did not find by its bare name.
      if (isOneOf(Value, " crt1.o Scrt1.o rcrt1.o crti.o crtbeginS.o ") &&
          !exists(Value) && MissingSystemFile.empty())
        MissingSystemFile = Value;
      if (!IsRawData)
        scanFile(underSysroot(Value));
    } else if (Option == "l" || Option == "library") {
      scanLibrary(Value, 0);
    } else if (Option == "T" || Option == "script") {
      scanFile(Value);
    } else if (Option == "o" || Option == "output") {
      Output = Value;
    } else if (isOneOf(Option, " u undefined require-defined ")) {
      Found.UsesRuntime |= startsWith(Value, "fpchain_");
    } else if (Option == "b" || Option == "format") {
      IsRawData = Value == "binary";
    } else if (isOneOf(Option, " static Bstatic dn non_shared ")) {
      WantsArchives = true;
      IsStatic |= Option == "static";
    } else if (isOneOf(Option, " Bdynamic dy call_shared ")) {
      WantsArchives = IsStatic = false;
    } else if (Option == "push-state") {
      Saved.emplace_back(WantsArchives, IsStatic);
    } else if (Option == "pop-state" && !Saved.empty()) {
      std::tie(WantsArchives, IsStatic) = Saved.back();
      Saved.pop_back();
    } else if (Option == "shared" || Option == "Bshareable") {
      IsShared = true;
    } else if (isOneOf(Option, " r i relocatable Ur ")) {
      IsRelocatable = true;
    }
  }
}

std::string LinkInputs::underSysroot(const std::string &Path) const {
  for (const char *Mark : {"=", "$SYSROOT"})
    if (auto Rest = after(Path, Mark))
      return Sysroot + *Rest;
  return Path;
}

std::string LinkInputs::findLibrary(const std::string &Name) const {
  Arguments Files = {"/lib" + Name + ".so", "/lib" + Name + ".a"};
  if (startsWith(Name, ":"))
    Files = {'/' + Name.substr(1)};
  else if (WantsArchives)
    Files.erase(Files.begin());
  for (const std::string &Folder : Folders)
    for (const std::string &File : Files)
      if (exists(Folder + File))
        return Folder + File;
  // GNU ld also looks here.
  for (const std::string &File : Files)
    if (std::string Path = Sysroot + "/usr/local/lib" + File; exists(Path))
      return Path;
  return "";
}

void LinkInputs::scanLibrary(const std::string &Name, unsigned Depth) {
  if (Name == "fpchain" || startsWith(Name, ":libfpchain.")) {
    NamesRuntime = true;
    return;
  }
  // These are large, and never hold anything of interest.
  if (isOneOf(Name, " c m gcc gcc_s gcc_eh stdc++ "))
    return;
  std::string Path = findLibrary(Name);
  NeedsClassicFlang |= Name == "pgmath" && Path.empty();
  scanFile(Path, Depth);
}

void LinkInputs::scanFile(const std::string &Path, unsigned Depth) {
  constexpr unsigned MaxDepth = 16;
  if (Depth > MaxDepth || !Seen.insert(Path).second)
    return;
  if (startsWith(baseName(Path), "libfpchain.")) {
    HasRuntimeFile = true;
    return;
  }
  Mapping File(Path);
  if (startsWith(File.Data, ARMAG) || startsWith(File.Data, ThinMagic))
    scanArchive(Path, File.Data, Depth);
  else if (!scanObject(Path, File.Data, Found))
    scanScript(Path, File.Data, Depth);
}

static uint64_t readNumber(string_view Digits) {
  return std::strtoull(std::string(Digits).c_str(), nullptr, 10);
}

void LinkInputs::scanArchive(const std::string &Path, string_view Data,
                             unsigned Depth) {
  bool IsThin = startsWith(Data, ThinMagic);
  string_view LongNames;
  for (Data.remove_prefix(SARMAG); Data.size() >= sizeof(ar_hdr);) {
    const auto *Header = reinterpret_cast<const ar_hdr *>(Data.data());
    string_view Name(Header->ar_name, sizeof Header->ar_name);
    uint64_t Size = readNumber({Header->ar_size, sizeof Header->ar_size});
    Data.remove_prefix(sizeof(ar_hdr));
    string_view Member = Data.substr(0, Size);
    bool HasLongName = Name[0] == '/' && Name[1] >= '0' && Name[1] <= '9';

    if (IsThin && HasLongName) {
      string_view Rest = LongNames.substr(
          std::min<uint64_t>(readNumber(Name.substr(1)), LongNames.size()));
      std::string File(Rest.substr(0, Rest.find("/\n")));
      scanFile(startsWith(File, "/") ? File : folderOf(Path) + File, Depth + 1);
      continue;
    }
    if (startsWith(Name, "//"))
      LongNames = Member;
    // In the BSD format a long name comes before the contents.
    if (startsWith(Name, "#1/"))
      Member.remove_prefix(
          std::min<uint64_t>(readNumber(Name.substr(3)), Member.size()));
    if (HasLongName || Name[0] != '/')
      scanObject(Path, Member, Found);
    Data.remove_prefix(std::min<uint64_t>(Size + Size % 2, Data.size()));
  }
}

void LinkInputs::scanScript(const std::string &Path, string_view Text,
                            unsigned Depth) {
  if (!contains(Text, "INPUT") && !contains(Text, "GROUP"))
    return;
  std::string Spaced;
  for (char C : Text)
    if (C == '(' || C == ')')
      Spaced += {' ', C, ' '};
    else
      Spaced += C == ',' || C == '\'' ? ' ' : C;

  unsigned Nesting = 0;
  std::string Previous;
  for (const std::string &Word : splitArguments(Spaced)) {
    if (Word == "(") {
      Nesting += Nesting || Previous == "INPUT" || Previous == "GROUP";
    } else if (Word == ")") {
      Nesting -= Nesting != 0;
    } else if (Nesting && startsWith(Word, "-l")) {
      scanLibrary(Word.substr(2), Depth + 1);
    } else if (Nesting) {
      for (const std::string &Candidate :
           {folderOf(Path) + Word, Word, Sysroot + Word,
            findLibrary(':' + Word)})
        if (exists(Candidate)) {
          scanFile(Candidate, Depth + 1);
          break;
        }
    }
    Previous = Word;
  }
}
