// Reads the little-endian fields of a record that may be too short.
#ifndef FPCHAIN_TOOLS_REPORT_FIELDS_H
#define FPCHAIN_TOOLS_REPORT_FIELDS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"

namespace fpchain::report {

/// Reading past the end yields zeros and clears ok(), so that a decoder checks
/// once, after its last field.
class Fields {
public:
  explicit Fields(llvm::StringRef Bytes) : Rest(Bytes) {}

  llvm::StringRef bytes(uint64_t Count, uint64_t Size = 1) {
    if (Count > Rest.size() / Size) {
      Ok = false;
      Rest = {};
      return {};
    }
    llvm::StringRef Taken = Rest.take_front(Count * Size);
    Rest = Rest.drop_front(Taken.size());
    return Taken;
  }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  /// Takes \p Size bytes, and returns those before the first zero.
  llvm::StringRef text(uint64_t Size) { return bytes(Size).split('\0').first; }
  llvm::StringRef text() { return text(Rest.size()); }

  llvm::StringRef rest() const { return Rest; }
  bool ok() const { return Ok; }

private:
  template <typename T> T read() {
    llvm::StringRef Bytes = bytes(sizeof(T));
    return Ok ? llvm::support::endian::read<T>(Bytes.data(),
                                               llvm::endianness::little)
              : 0;
  }

  llvm::StringRef Rest;
  bool Ok = true;
};

} // namespace fpchain::report

#endif
