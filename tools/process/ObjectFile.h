// The ELF files that a process has mapped, wherever they are now.
#ifndef FPCHAIN_TOOLS_PROCESS_OBJECTFILE_H
#define FPCHAIN_TOOLS_PROCESS_OBJECTFILE_H

#include "process/Abi.h"

#include <map>
#include <memory>
#include <tuple>

namespace fpchain::process {

inline std::string_view textOf(formats::Bytes B) {
  return {reinterpret_cast<const char *>(B.data()), B.size()};
}

class ObjectFile {
public:
  using Pointer = std::shared_ptr<const ObjectFile>;
  /// Device, inode, size and time of modification.
  using Identity = std::tuple<uint64_t, uint64_t, uint64_t, uint64_t>;

  // These return null unless they are given an ELF file.
  static Pointer open(const std::string &Path);
  static Pointer fromBytes(std::string Bytes);
  /// The bytes must outlive it.
  static Pointer borrow(std::string_view Bytes);

  std::string_view bytes() const { return Contents; }
  const formats::Elf &image() const { return Image; }
  /// Raw bytes; empty if it has none.
  std::string_view buildId() const { return textOf(Image.buildId()); }
  /// Empty if it came from memory.
  const std::string &path() const { return Path; }
  /// All zeros if it came from memory.
  Identity identity() const { return OnDisk; }

private:
  static Pointer parse(std::shared_ptr<ObjectFile> Object,
                       std::string_view Bytes);

  std::string Path;
  Identity OnDisk;
  MappedFile File;
  std::string Copy;
  std::string_view Contents;
  formats::Elf Image;
};

/// Finds the very file that a live process has mapped, even if it lies in a
/// container or has been deleted or replaced. Processes share the results.
class ObjectFinder {
public:
  ObjectFile::Pointer find(pid_t Tid, const Mapping &M);

private:
  std::map<ObjectFile::Identity, std::weak_ptr<const ObjectFile>> Known;
};

} // namespace fpchain::process

#endif
