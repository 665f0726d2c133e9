#include "check/binary/DebugInfo.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::object;

namespace fpchain::check {

static std::unique_ptr<ObjectFile> openObject(StringRef Bytes) {
  return expectedToOptional(ObjectFile::createELFObjectFile({Bytes, ""}))
      .value_or(nullptr);
}

static std::unique_ptr<MemoryBuffer> readFile(const Twine &Path) {
  if (!sys::fs::is_regular_file(Path))
    return nullptr;
  auto File = MemoryBuffer::getFile(Path, false, false);
  return File ? std::move(*File) : nullptr;
}

/// Looks where gdb does.
static std::unique_ptr<MemoryBuffer>
findSeparateFile(const ObjectFile &Object, StringRef Path, StringRef Sysroot) {
  StringRef Link;
  for (SectionRef Section : Object.sections()) {
    StringRef Name = expectedToOptional(Section.getName()).value_or("");
    if (Name == ".debug_line")
      return nullptr;
    if (Name == ".gnu_debuglink")
      Link = expectedToOptional(Section.getContents()).value_or("");
  }
  std::string Root = (Sysroot + "/usr/lib/debug").str();
  if (BuildIDRef Id = getBuildID(&Object); Id.size() > 1)
    if (auto Found = BuildIDFetcher({Root}).fetch(Id))
      return readFile(*Found);

  // The link is a file name, then the checksum of that file.
  SmallString<128> Folder;
  if (Link.size() < 8 || sys::fs::real_path(Path, Folder))
    return nullptr;
  sys::path::remove_filename(Folder);
  StringRef Name = Link.split('\0').first;
  for (const std::string &In :
       {Folder.str().str(), (Folder + "/.debug").str(), (Root + Folder).str()})
    if (auto File = readFile(In + "/" + Name);
        File && crc32(arrayRefFromStringRef(File->getBuffer())) ==
                    support::endian::read32le(Link.end() - 4))
      return File;
  return nullptr;
}

DebugInfo::DebugInfo(StringRef Bytes, StringRef Path, StringRef Sysroot)
    : Object(openObject(Bytes)) {
  if (Object && !Path.empty() && !Object->isRelocatableObject())
    CrashRecoveryContext().RunSafely(
        [&] { Separate = findSeparateFile(*Object, Path, Sysroot); });
  if (Separate)
    Object = openObject(Separate->getBuffer());
}

DebugInfo::~DebugInfo() = default;

std::pair<std::string, unsigned>
DebugInfo::lineAt(uint64_t Address, std::optional<unsigned> Section) {
  std::optional<DILineInfo> Line;
  // LLVM's DWARF reader gives up on some damage by ending the process.
  bool Survived = !Object || CrashRecoveryContext().RunSafely([&] {
    if (!Dwarf)
      Dwarf = DWARFContext::create(
          *Object, DWARFContext::ProcessDebugRelocations::Process, nullptr, "",
          consumeError, consumeError);
    Line = Dwarf->getLineInfoForAddress(
        {Address, Section ? *Section : SectionedAddress::UndefSection},
        {DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
         DINameKind::None});
  });
  if (!Survived) {
    // Their state is unknown, so they are not even destroyed.
    BuryPointer(std::move(Dwarf));
    BuryPointer(std::move(Object));
  }
  return Line && Line->Line ? std::pair(Line->FileName, unsigned(Line->Line))
                            : std::pair(std::string(), 0U);
}

} // namespace fpchain::check
