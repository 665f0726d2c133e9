#include "process/LiveMemory.h"

#include <algorithm>
#include <sys/uio.h>

namespace fpchain::process {

size_t readMemory(pid_t Tid, Word Address, void *To, size_t Size) {
  iovec Here = {To, Size}, There = {reinterpret_cast<void *>(Address), Size};
  return std::max<ssize_t>(process_vm_readv(Tid, &Here, 1, &There, 1, 0), 0);
}

std::string readMemory(pid_t Tid, Word Address, size_t Size) {
  std::unique_ptr<char[]> Buffer(new char[Size]);
  return {Buffer.get(), readMemory(Tid, Address, Buffer.get(), Size)};
}

bool writeMemory(pid_t Tid, Word Address, void *From, size_t Size) {
  iovec Here = {From, Size}, There = {reinterpret_cast<void *>(Address), Size};
  return process_vm_writev(Tid, &Here, 1, &There, 1, 0) == ssize_t(Size);
}

bool LiveMemory::view(formats::Span Wanted, formats::Bytes &Window) {
  constexpr size_t Page = 4096, MaxPiece = 64 << 10, MaxTotal = 128 << 20;
  Word Begin = Wanted.Begin / Page * Page;
  size_t Size = (Wanted.End - Begin + Page - 1) / Page * Page;
  for (auto P = Pieces.rbegin(); P != Pieces.rend(); ++P) {
    if (P->Contents.contains(Wanted.Begin, Wanted.size())) {
      Window = P->Contents;
      return true;
    }
    // A walk that runs off the end of one piece will want much more.
    if (P->Contents.contains(Begin - 1))
      Size = std::max(Size, std::min<size_t>(4 * P->Contents.size(), MaxPiece));
  }
  if ((TotalBytes += Size) > MaxTotal)
    return false;
  std::unique_ptr<char[]> Storage(new char[Size]);
  auto Contents = formats::Bytes::of(
      Storage.get(), readMemory(Tid, Begin, Storage.get(), Size), Begin);
  if (!Contents.contains(Wanted.Begin, Wanted.size()))
    return false;
  Pieces.push_back({std::move(Storage), Contents});
  Window = Contents;
  return true;
}

} // namespace fpchain::process
