#include "support/ElfFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace llvm::object;

namespace fpchain {

std::unique_ptr<MemoryBuffer> readRegularFile(const Twine &Path) {
  if (!sys::fs::is_regular_file(Path))
    return nullptr;
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  return Buffer ? std::move(*Buffer) : nullptr;
}

bool isSameBuildId(StringRef Recorded, StringRef Found) {
  return !Recorded.empty() && !Found.empty() &&
         Recorded.take_front(40).rtrim('0') == Found.take_front(40).rtrim('0');
}

template <class ELFT>
static void readSegments(const ObjectFile &Object,
                         std::vector<ElfFile::Segment> &Segments) {
  const auto *Typed = dyn_cast<ELFObjectFile<ELFT>>(&Object);
  if (!Typed)
    return;
  if (auto Headers = expectedToOptional(Typed->getELFFile().program_headers()))
    for (const auto &H : *Headers)
      Segments.push_back(
          {H.p_type, H.p_flags, H.p_offset, H.p_vaddr, H.p_filesz, H.p_memsz});
}

Expected<ElfFile> ElfFile::parse(MemoryBufferRef Bytes) {
  if (!Bytes.getBuffer().starts_with(ELF::ElfMagic))
    return createStringError("not an ELF file");
  ElfFile File;
  // An archive aligns its members to two bytes only.
  if (!isAddrAligned(Align(8), Bytes.getBufferStart())) {
    File.Storage = MemoryBuffer::getMemBufferCopy(Bytes.getBuffer(),
                                                  Bytes.getBufferIdentifier());
    Bytes = *File.Storage;
  }
  auto Object = ObjectFile::createELFObjectFile(Bytes);
  if (!Object)
    return Object.takeError();
  File.Object = cast<ELFObjectFileBase>(std::move(*Object));
  readSegments<ELF32LE>(*File.Object, File.Segments);
  readSegments<ELF64LE>(*File.Object, File.Segments);
  return File;
}

std::optional<ElfFile> ElfFile::own(std::unique_ptr<MemoryBuffer> Bytes) {
  if (!Bytes)
    return std::nullopt;
  std::optional<ElfFile> File = expectedToOptional(parse(*Bytes));
  if (File && !File->Storage)
    File->Storage = std::move(Bytes);
  return File;
}

std::optional<ElfFile> ElfFile::open(const Twine &Path) {
  return own(readRegularFile(Path));
}

std::string ElfFile::buildId() const {
  return toHex(getBuildID(Object.get()), /*LowerCase=*/true);
}

SmallVector<StringRef, 1> ElfFile::sections(StringRef Name) const {
  SmallVector<StringRef, 1> Contents;
  for (SectionRef Section : Object->sections())
    if (orEmpty(Section.getName()) == Name)
      Contents.push_back(Section.isVirtual() ? ""
                                             : orEmpty(Section.getContents()));
  return Contents;
}

StringRef ElfFile::section(StringRef Name) const {
  SmallVector<StringRef, 1> All = sections(Name);
  return All.empty() ? "" : All.front();
}

StringRef ElfFile::bytesAt(uint64_t Address) const {
  for (const Segment &S : Segments)
    if (S.Type == ELF::PT_LOAD && Address - S.Address < S.FileBytes)
      return bytes().substr(S.Offset, S.FileBytes).substr(Address - S.Address);
  return "";
}

bool ElfFile::isDebugOnly() const {
  bool LacksCode = false;
  for (ELFSectionRef Section : Object->sections()) {
    if (!Section.isText() || !Section.getSize())
      continue;
    if (Section.getType() != ELF::SHT_NOBITS)
      return false;
    LacksCode = true;
  }
  return LacksCode;
}

} // namespace fpchain
