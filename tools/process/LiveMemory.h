// The memory of another process, read as a walk asks for it.
#ifndef FPCHAIN_TOOLS_PROCESS_LIVEMEMORY_H
#define FPCHAIN_TOOLS_PROCESS_LIVEMEMORY_H

#include "process/Abi.h"

#include <memory>

namespace fpchain::process {

/// Returns how many bytes there were before the first unreadable page.
size_t readMemory(pid_t Tid, Word Address, void *To, size_t Size);
std::string readMemory(pid_t Tid, Word Address, size_t Size);
/// It fails where the process itself could not write.
bool writeMemory(pid_t Tid, Word Address, void *From, size_t Size);

/// It keeps what it has read, so each walk needs a new one.
class LiveMemory final : public unwind::Reader {
public:
  explicit LiveMemory(pid_t Tid) : Tid(Tid) {}
  bool view(formats::Span Wanted, formats::Bytes &Window) override;

private:
  struct Piece {
    std::unique_ptr<char[]> Storage;
    formats::Bytes Contents;
  };

  pid_t Tid;
  std::vector<Piece> Pieces;
  size_t TotalBytes = 0;
};

} // namespace fpchain::process

#endif
