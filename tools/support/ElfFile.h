// An ELF file of any class and target, as LLVM reads it. A part that is damaged
// reads as absent.
#ifndef FPCHAIN_TOOLS_SUPPORT_ELFFILE_H
#define FPCHAIN_TOOLS_SUPPORT_ELFFILE_H

#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/MemoryBuffer.h"

namespace fpchain {

/// Returns null for anything but a readable file. Paths come from other files,
/// and to open a pipe or a device could hang.
std::unique_ptr<llvm::MemoryBuffer> readRegularFile(const llvm::Twine &Path);

inline llvm::StringRef orEmpty(llvm::Expected<llvm::StringRef> Text) {
  return llvm::expectedToOptional(std::move(Text)).value_or("");
}

/// Compares build ids in hexadecimal. perf keeps 20 bytes of one, and older
/// versions pad it with zeros.
bool isSameBuildId(llvm::StringRef Recorded, llvm::StringRef Found);

class ElfFile {
public:
  struct Segment {
    uint32_t Type, Flags;
    uint64_t Offset, Address, FileBytes, MemoryBytes;

    bool isCode() const {
      return Type == llvm::ELF::PT_LOAD && Flags & llvm::ELF::PF_X;
    }
  };

  /// \p Bytes must outlive the result. They need not be aligned.
  static llvm::Expected<ElfFile> parse(llvm::MemoryBufferRef Bytes);
  /// These two give nothing if there is no such file, or it is not ELF.
  static std::optional<ElfFile> open(const llvm::Twine &Path);
  static std::optional<ElfFile> own(std::unique_ptr<llvm::MemoryBuffer> Bytes);

  const llvm::object::ELFObjectFileBase &object() const { return *Object; }
  llvm::StringRef path() const { return Object->getFileName(); }
  llvm::StringRef bytes() const { return Object->getData(); }

  /// In hexadecimal; empty if it has none.
  std::string buildId() const;
  bool hasBuildId(llvm::StringRef Id) const {
    return isSameBuildId(Id, buildId());
  }

  /// The contents of each section of this name.
  llvm::SmallVector<llvm::StringRef, 1> sections(llvm::StringRef Name) const;
  /// The contents of the first; empty if there is none.
  llvm::StringRef section(llvm::StringRef Name) const;

  llvm::ArrayRef<Segment> segments() const { return Segments; }
  /// What the file loads from \p Address to the end of that segment.
  llvm::StringRef bytesAt(uint64_t Address) const;

  /// Whether the code was left out, as by `objcopy --only-keep-debug`. Such a
  /// file has the addresses of the original, but not its offsets.
  bool isDebugOnly() const;

private:
  ElfFile() = default;

  std::unique_ptr<llvm::MemoryBuffer> Storage;
  std::unique_ptr<llvm::object::ELFObjectFileBase> Object;
  std::vector<Segment> Segments;
};

} // namespace fpchain

#endif
