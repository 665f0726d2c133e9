#include "FileSearch.h"
#include "Console.h"
#include "Files.h"
#include "read/Fields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include <sys/auxv.h>

using namespace llvm;
using namespace llvm::object;

namespace fpchain::report {

static std::optional<ElfFile> parseElf(std::unique_ptr<MemoryBuffer> Buffer) {
  if (!Buffer || !Buffer->getBuffer().starts_with(ELF::ElfMagic))
    return std::nullopt;
  auto Object = expectedToOptional(ObjectFile::createELFObjectFile(*Buffer));
  if (!Object)
    return std::nullopt;
  return ElfFile(std::move(*Object), std::move(Buffer));
}

static std::optional<ElfFile> openElf(const Twine &Path) {
  return parseElf(readRegularFile(Path));
}

/// Every process of one kernel and architecture has the same vDSO.
static std::optional<ElfFile> ownVdso() {
  auto *Start = reinterpret_cast<const char *>(getauxval(AT_SYSINFO_EHDR));
  if (!Start || sizeof(void *) != 8)
    return std::nullopt;
  auto *Header = reinterpret_cast<const ELF::Elf64_Ehdr *>(Start);
  size_t Size = Header->e_shoff + size_t(Header->e_shnum) * Header->e_shentsize;
  return parseElf(MemoryBuffer::getMemBuffer({Start, Size}, "[vdso]", false));
}

static std::string buildIdOf(const ObjectFile &File) {
  return toHex(getBuildID(&File), /*LowerCase=*/true);
}

static bool hasBuildId(const std::optional<ElfFile> &File, StringRef Id) {
  return File && isSameBuildId(Id, buildIdOf(*File->getBinary()));
}

static std::vector<std::string> debugDirectories(const SymbolOptions &Options) {
  std::vector<std::string> Result = Options.DebugDirectories;
  if (!Options.Sysroot.empty())
    Result.push_back(Options.Sysroot + "/usr/lib/debug");
  Result.emplace_back("/usr/lib/debug");
  return Result;
}

static std::vector<std::string> placesOf(const Module &M,
                                         const SymbolOptions &Options) {
  std::string Name = sys::path::filename(M.Path).str();
  const std::string &Root = Options.Sysroot;
  std::vector<std::string> Places;
  // A cross toolchain's sysroot keeps all its libraries in lib/.
  if (!Root.empty())
    Places = {Root + M.Path, Root + "/lib/" + Name, Root + "/usr/lib/" + Name,
              Root + "/" + Name};
  Places.push_back(M.Path);
  if (!M.BuildId.empty())
    for (const std::string &Directory : Options.DebugDirectories)
      Places.push_back((Directory + "/" + Twine(Name)).str());
  return Places;
}

static std::optional<ElfFile> findVdso(const Module &M) {
  if (std::optional<ElfFile> Own = ownVdso(); hasBuildId(Own, M.BuildId))
    return Own;
  return openElf(perfCachePath(M.BuildId, "vdso"));
}

std::optional<ElfFile> findBinary(const Module &M,
                                  const SymbolOptions &Options) {
  if (M.Path == "[vdso]")
    return findVdso(M);

  std::string Problem;
  for (const std::string &Place : placesOf(M, Options)) {
    std::optional<ElfFile> File = openElf(Place);
    if (!File)
      continue;
    const ObjectFile &Object = *File->getBinary();
    // A profile from qemu-user names the host's paths. One from another machine
    // does too, but means that machine's files.
    bool IsHosts =
        !Options.Sysroot.empty() && Place == M.Path &&
        Object.getArch() == Triple(sys::getProcessTriple()).getArch();
    if (M.BuildId.empty() ? !IsHosts : hasBuildId(File, M.BuildId))
      return File;
    if (Problem.empty() && !IsHosts) {
      std::string Id = buildIdOf(Object);
      Problem = Place + " has changed since it was profiled: its build id is " +
                (Id.empty() ? "missing" : Id) + ", not " + M.BuildId;
    }
  }

  std::optional<ElfFile> Copy = openElf(perfCachePath(M.BuildId, "elf"));
  if (hasBuildId(Copy, M.BuildId)) {
    if (!Problem.empty())
      warn(Problem + "; using perf's copy of the old file");
    return Copy;
  }
  if (!Problem.empty())
    warn(Problem + "; its frames have no names");
  else if (!Options.Sysroot.empty())
    warn("cannot read " + M.Path + " as an ELF file in " + Options.Sysroot +
         "; its frames have no names");
  else
    warn("cannot read " + M.Path + " as an ELF file; its frames have no " +
         "names (for another machine's profile, use --sysroot)");
  return std::nullopt;
}

static StringRef debugLinkOf(const ObjectFile &Binary) {
  for (SectionRef Section : Binary.sections())
    if (expectedToOptional(Section.getName()) == ".gnu_debuglink")
      return expectedToOptional(Section.getContents()).value_or("");
  return "";
}

std::optional<ElfFile> findDebugFile(const ObjectFile &Binary,
                                     const SymbolOptions &Options) {
  std::string Id = buildIdOf(Binary);
  std::vector<std::string> Directories = debugDirectories(Options);
  if (!Id.empty())
    for (const std::string &Directory : Directories)
      if (std::optional<ElfFile> File =
              openElf(Directory + "/.build-id/" + Id.substr(0, 2) + "/" +
                      Id.substr(2) + ".debug");
          hasBuildId(File, Id))
        return File;

  // A debug link is a file's name and, in its last four bytes, its checksum.
  StringRef Link = debugLinkOf(Binary);
  StringRef Name = Fields(Link).text();
  if (Name.empty())
    return std::nullopt;
  uint32_t Checksum = Fields(Link.take_back(4)).u32();
  StringRef Folder = sys::path::parent_path(Binary.getFileName());
  std::vector<std::string> Places = {Folder.str(), (Folder + "/.debug").str()};
  Folder.consume_front(Options.Sysroot);
  for (const std::string &Directory : Directories) {
    Places.push_back((Directory + Folder).str());
    Places.push_back(Directory);
  }
  for (const std::string &Place : Places) {
    std::optional<ElfFile> File = openElf(Place + "/" + Name);
    if (!File || File->getBinary()->getFileName() == Binary.getFileName())
      continue;
    StringRef Bytes = File->getBinary()->getData();
    if (Id.empty() ? crc32(arrayRefFromStringRef(Bytes)) == Checksum
                   : hasBuildId(File, Id))
      return File;
  }
  return std::nullopt;
}

} // namespace fpchain::report
