// Splits the data of a perf file into records, in constant memory.
#ifndef FPCHAIN_TOOLS_REPORT_RECORDSTREAM_H
#define FPCHAIN_TOOLS_REPORT_RECORDSTREAM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <memory>
#include <optional>
#include <string>

struct ZSTD_DCtx_s;

namespace fpchain::report {

/// The records that perf adds to the kernel's.
enum ToolRecordType : uint32_t {
  FirstToolRecord = 64,
  RecordAttr = 64,
  RecordTracingData = 66,
  RecordBuildId = 67,
  RecordFinishedRound = 68,
  RecordAuxTrace = 71,
  RecordFeature = 80,
  RecordCompressed = 81,
  RecordCompressed2 = 83,
  RecordTypeLimit = 256 ///< Leaves room for types yet to come.
};

struct Record {
  uint32_t Type;
  uint16_t Misc;
  llvm::StringRef Body;
};

/// A file that can be read at any offset. A pipe is first copied to one.
class InputFile {
public:
  /// "-" is standard input.
  static llvm::Expected<std::unique_ptr<InputFile>> open(llvm::StringRef Path);
  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  /// Returns fewer bytes where the file has no more.
  std::string read(uint64_t Offset, uint64_t Count) const;
  uint64_t size() const { return Size; }

private:
  explicit InputFile(int Descriptor) : Descriptor(Descriptor) {}
  llvm::Error spool();

  int Descriptor;
  uint64_t Size = 0;
};

class RecordStream {
public:
  RecordStream(std::unique_ptr<InputFile> File, uint64_t Begin, uint64_t End);

  /// Returns the next record, decompressed, which lasts until the next call.
  std::optional<Record> next();

  /// Why the stream ended early, if it did.
  llvm::StringRef problem() const { return Problem; }
  uint64_t position() const { return Offset - Plain.rest().size(); }
  uint64_t end() const { return End; }

private:
  struct Buffer {
    std::string Bytes;
    size_t Used = 0;

    llvm::StringRef rest() const { return llvm::StringRef(Bytes).substr(Used); }
    void append(llvm::StringRef More);
  };
  struct FreeDecoder {
    void operator()(ZSTD_DCtx_s *Decoder) const;
  };

  std::optional<Record> take(Buffer &From);
  bool refill();
  bool decompress();
  void skip(uint64_t Count);

  std::unique_ptr<InputFile> File;
  uint64_t Offset, End;
  Buffer Plain, Decompressed;
  /// All compressed records are pieces of one zstd stream.
  std::unique_ptr<ZSTD_DCtx_s, FreeDecoder> Decoder;
  llvm::StringRef Compressed;
  bool DecoderHasMore = false;
  std::string Problem;
};

} // namespace fpchain::report

#endif
