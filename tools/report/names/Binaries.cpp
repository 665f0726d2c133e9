#include "Binaries.h"
#include "Console.h"

#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include <sys/auxv.h>

using namespace llvm;

namespace fpchain::report {

/// Every process of one kernel and architecture has the same vDSO.
static std::optional<ElfFile> ownVdso() {
  auto *Start = reinterpret_cast<const char *>(getauxval(AT_SYSINFO_EHDR));
  if (!Start || sizeof(void *) != 8)
    return std::nullopt;
  auto *Header = reinterpret_cast<const ELF::Elf64_Ehdr *>(Start);
  size_t Size = Header->e_shoff + size_t(Header->e_shnum) * Header->e_shentsize;
  return expectedToOptional(ElfFile::parse({{Start, Size}, "[vdso]"}));
}

static std::optional<ElfFile> findVdso(const Module &M) {
  if (auto Own = ownVdso(); Own && Own->hasBuildId(M.BuildId))
    return Own;
  return ElfFile::open(perfCachePath(M.BuildId, "vdso"));
}

static std::vector<std::string> placesOf(const Module &M,
                                         const DebugSearch &Search) {
  std::string Name = sys::path::filename(M.Path).str();
  const std::string &Root = Search.Sysroot;
  std::vector<std::string> Places;
  // A cross toolchain's sysroot keeps all its libraries in lib/.
  if (!Root.empty())
    Places = {Root + M.Path, Root + "/lib/" + Name, Root + "/usr/lib/" + Name,
              Root + "/" + Name};
  if (!M.WasDeleted)
    Places.push_back(M.Path);
  if (!M.BuildId.empty() || M.WasDeleted)
    for (const std::string &Directory : Search.DebugDirectories) {
      Places.push_back((Directory + "/" + Twine(Name)).str());
      Places.push_back(Places.back() + ".debug");
    }
  return Places;
}

bool Binaries::tryPlace(const Module &M, const std::string &Place,
                        Found &Result) const {
  if (!(Result.Archive = readRegularFile(Place)))
    return false;
  if (auto File = expectedToOptional(ElfFile::parse(*Result.Archive))) {
    // A profile from qemu-user names the host's paths. One from another machine
    // does too, but means that machine's files.
    bool IsHosts =
        !Search.Sysroot.empty() && Place == M.Path &&
        File->object().getArch() == Triple(sys::getProcessTriple()).getArch();
    if (M.BuildId.empty() ? IsHosts : !File->hasBuildId(M.BuildId)) {
      std::string Id = File->buildId();
      if (Result.Change.empty() && !IsHosts)
        Result.Change = Place + " has changed since it was profiled: its " +
                        "build id is " + (Id.empty() ? "missing" : Id) +
                        ", not " + M.BuildId;
      return false;
    }
    if (File->isDebugOnly()) {
      if (!Result.DebugOnly)
        Result.DebugOnly = ElfFile::open(Place);
      return false;
    }
    Result.Files.push_back(placeFile(M, std::move(*File)));
  }
  placeMembers(M, *Result.Archive, Result.Files);
  return !Result.Files.empty();
}

/// Returns what the user should know of the result, if anything.
std::string Binaries::search(const Module &M, Found &Result) const {
  for (const std::string &Place : placesOf(M, Search))
    if (tryPlace(M, Place, Result))
      return "";

  const std::string &Change = Result.Change;
  std::optional<ElfFile> &DebugOnly = Result.DebugOnly;
  if (std::optional<ElfFile> Copy = findBinaryById(M.BuildId, Search)) {
    bool IsPerfs = Copy->path() == perfCachePath(M.BuildId, "elf");
    Result.Files.push_back(placeFile(M, std::move(*Copy)));
    return Change.empty() ? ""
           : IsPerfs      ? Change + "; using perf's copy of the old file"
                          : Change + "; using a copy of the old file";
  }
  // GNU ld leaves the symbols out of a build id, so a successor with the same
  // id may still have other names.
  if (M.WasDeleted && !M.BuildId.empty() && tryPlace(M, M.Path, Result))
    return "";
  if (!DebugOnly)
    DebugOnly = findDebugFileById(M.BuildId, Search);
  if (DebugOnly) {
    std::string Path = DebugOnly->path().str();
    if (Result.Files.emplace_back(placeFile(M, std::move(*DebugOnly)))
            .Code.empty())
      return Path + " is only the debug information of " + M.Path +
             ", and does not say where its code lay; its frames have no names";
    return Change.empty() ? "" : Change + "; using " + Path;
  }
  if (!Change.empty())
    return Change + "; its frames have no names";
  if (M.WasDeleted)
    return M.Path + " was deleted or replaced during the recording; its " +
           "frames have no names (for a copy of it, use --debug-dir)";
  if (!Search.Sysroot.empty())
    return "cannot read " + M.Path + " as an ELF file in " + Search.Sysroot +
           "; its frames have no names";
  return "cannot read " + M.Path + " as an ELF file; its frames have no " +
         "names (for another machine's profile, use --sysroot)";
}

ArrayRef<Binary> Binaries::all(const Module &M) {
  if (M.Kind != Module::File)
    return {};
  auto [Entry, IsNew] = Known.try_emplace({M.Path, M.BuildId, M.WasDeleted});
  Found &Result = Entry->second;
  if (!IsNew)
    return Result.Files;
  if (M.Path == "[vdso]") {
    if (std::optional<ElfFile> File = findVdso(M))
      Result.Files.push_back(placeFile(M, std::move(*File)));
  } else if (std::string Remark = search(M, Result);
             !Remark.empty() && !IsQuiet) {
    warn(Remark);
  }
  return Result.Files;
}

const Binary *Binaries::find(const Module &M, uint64_t Offset) {
  for (const Binary &B : all(M))
    if (B.addressOf(Offset))
      return &B;
  return nullptr;
}

} // namespace fpchain::report
