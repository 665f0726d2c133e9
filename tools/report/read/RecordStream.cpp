#include "RecordStream.h"
#include "Console.h"
#include "Fields.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

using namespace llvm;

namespace fpchain::report {

constexpr size_t ChunkBytes = 1 << 17;
constexpr size_t RecordHeaderBytes = 8;

Expected<std::unique_ptr<InputFile>> InputFile::open(StringRef Path) {
  int Descriptor =
      Path == "-" ? dup(STDIN_FILENO) : ::open(Path.str().c_str(), O_RDONLY);
  if (Descriptor < 0)
    return errorCodeToError(errnoAsErrorCode());
  std::unique_ptr<InputFile> File(new InputFile(Descriptor));
  struct stat Status;
  if (fstat(Descriptor, &Status) == 0 && S_ISREG(Status.st_mode))
    File->Size = Status.st_size;
  else if (Error E = File->spool())
    return E;
  return File;
}

InputFile::~InputFile() { close(Descriptor); }

Error InputFile::spool() {
  InputFile Pipe(std::exchange(Descriptor, -1));
  SmallString<64> Path;
  if (std::error_code EC =
          sys::fs::createTemporaryFile("fpchain", "data", Descriptor, Path))
    return createStringError("cannot make a temporary copy: " + EC.message());
  unlink(Path.c_str());

  raw_fd_ostream Copy(Descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  std::string Chunk(ChunkBytes, 0);
  while (ssize_t Count = sys::RetryAfterSignal(-1, ::read, Pipe.Descriptor,
                                               Chunk.data(), Chunk.size())) {
    if (Count < 0)
      return errorCodeToError(errnoAsErrorCode());
    Copy.write(Chunk.data(), Count);
    if (std::error_code EC = Copy.error()) {
      Copy.clear_error();
      return createStringError("cannot make a temporary copy: " + EC.message());
    }
    Size += Count;
    // Foreign input may never end; its start is enough to refuse it by.
    if (!StringRef("PERFILE2").starts_with(read(0, 8)))
      break;
    showProgress("received " + Twine(Size >> 10) + " KiB", 0, 0);
  }
  return Error::success();
}

std::string InputFile::read(uint64_t Offset, uint64_t Count) const {
  if (Offset >= Size)
    return {};
  std::string Bytes(std::min(Count, Size - Offset), 0);
  ssize_t Got = sys::RetryAfterSignal(-1, pread, Descriptor, Bytes.data(),
                                      Bytes.size(), Offset);
  Bytes.resize(std::max<ssize_t>(Got, 0));
  return Bytes;
}

void RecordStream::Buffer::append(StringRef More) {
  Bytes.erase(0, std::exchange(Used, 0));
  Bytes += More;
}

void RecordStream::FreeDecoder::operator()(ZSTD_DCtx *Decoder) const {
  ZSTD_freeDCtx(Decoder);
}

RecordStream::RecordStream(std::unique_ptr<InputFile> File, uint64_t Begin,
                           uint64_t End)
    : File(std::move(File)), Offset(Begin), End(End) {}

std::optional<Record> RecordStream::take(Buffer &From) {
  Fields F(From.rest());
  Record R{F.u32(), F.u16(), {}};
  uint16_t Size = F.u16();
  if (!F.ok())
    return std::nullopt;
  if (Size < RecordHeaderBytes || R.Type == 0 || R.Type >= RecordTypeLimit) {
    Problem = "damaged at byte " + std::to_string(position());
    return std::nullopt;
  }
  R.Body = F.bytes(Size - RecordHeaderBytes);
  if (!F.ok())
    return std::nullopt;
  From.Used += Size;
  return R;
}

bool RecordStream::refill() {
  std::string Chunk =
      File->read(Offset, std::min<uint64_t>(ChunkBytes, End - Offset));
  Offset += Chunk.size();
  Plain.append(Chunk);
  if (Chunk.empty() && position() != End)
    Problem = "cut short at byte " + std::to_string(position());
  return !Chunk.empty();
}

bool RecordStream::decompress() {
  if (Compressed.empty() && !DecoderHasMore)
    return false;
  if (!Decoder)
    Decoder.reset(ZSTD_createDCtx());
  std::string Chunk(ChunkBytes, 0);
  ZSTD_inBuffer In{Compressed.data(), Compressed.size(), 0};
  ZSTD_outBuffer Out{Chunk.data(), Chunk.size(), 0};
  if (ZSTD_isError(ZSTD_decompressStream(Decoder.get(), &Out, &In)))
    Problem = "damaged before byte " + std::to_string(position());
  Compressed = Compressed.drop_front(In.pos);
  DecoderHasMore = Out.pos == Out.size;
  Decompressed.append({Chunk.data(), Out.pos});
  return true;
}

void RecordStream::skip(uint64_t Count) {
  Offset = position() + std::min(Count, End - position());
  Plain = {};
}

std::optional<Record> RecordStream::next() {
  while (Problem.empty()) {
    if (std::optional<Record> R = take(Decompressed))
      return R;
    if (!Problem.empty() || decompress())
      continue;
    std::optional<Record> R = take(Plain);
    if (!R) {
      if (Problem.empty() && refill())
        continue;
      break;
    }
    Fields F(R->Body);
    switch (R->Type) {
    case RecordCompressed:
      Compressed = R->Body;
      break;
    case RecordCompressed2:
      Compressed = F.bytes(F.u64());
      break;
    // These two are followed by data that their size leaves out.
    case RecordTracingData:
      skip(F.u32());
      break;
    case RecordAuxTrace:
      skip(F.u64());
      break;
    default:
      return R;
    }
  }
  return std::nullopt;
}

} // namespace fpchain::report
