// How much of a stack to copy. The program pays for each byte, and a stack that
// outruns its copy is cut, so the size rises at once and falls slowly.
#ifndef FPCHAIN_TOOLS_RECORD_COPY_COPYSIZE_H
#define FPCHAIN_TOOLS_RECORD_COPY_COPYSIZE_H

#include <algorithm>
#include <cstdint>

namespace fpchain::record {

class CopySize {
public:
  CopySize(uint32_t First, uint32_t Most)
      : Bytes(std::min(First, Most)), Most(Most) {}

  uint32_t bytes() const { return Bytes; }
  /// Enough for every whole stack since the last change.
  uint32_t need() const { return Need; }
  void raiseNeed() { Need = withMargin(Need); }

  void noteSample() {
    if (++Samples % Patience)
      return;
    // A change reopens every event, so it must save a good part.
    if (uint32_t Enough = withMargin(Need); !Cuts && Enough <= Bytes / 4 * 3)
      resize(Enough);
  }

  /// A stack was cut. More would have helped only if its copy was full.
  void noteCut(bool WasFull) {
    if (!WasFull || Bytes == Most) {
      ++Cuts;
      return;
    }
    Patience *= 4;
    resize(Most);
  }

  /// The size can no longer be changed.
  void stayAt(uint32_t Size) {
    resize(Most = Size);
    Patience = UINT64_MAX;
  }

  /// Whether a thousandth of the stacks are beyond any copy.
  bool isOutrun() const { return Cuts >= 3 && Cuts * 1000 >= Samples; }

private:
  static constexpr uint32_t Step = 1024, Least = 6 * Step;
  static uint32_t withMargin(uint32_t Size) {
    return (Size + Size / 8) / Step * Step + 2 * Step;
  }
  void resize(uint32_t To) {
    Bytes = To;
    Need = Least;
    Samples = Cuts = 0;
  }

  uint32_t Bytes, Most, Need = Least;
  uint64_t Samples = 0, Cuts = 0;
  /// The samples between one chance to fall and the next.
  uint64_t Patience = 2000;
};

} // namespace fpchain::record

#endif
