// Divides an image's code into regions, most of them one function each.
// Symbols and unwind tables give the first division. Where they are silent,
// the analysis refines it with the functions that it sees called.
#ifndef FPCHAIN_TOOLS_CHECK_BINARY_CODEMAP_H
#define FPCHAIN_TOOLS_CHECK_BINARY_CODEMAP_H

#include "check/binary/Unwind.h"

namespace fpchain::check {

struct Region : Range {
  enum Extent : uint8_t {
    Sized, ///< A symbol or an unwind table gives both ends.
    Open,  ///< Code starts here, and ends at the latest where the next does.
    Gap    ///< Nothing is known to start here.
  };

  Extent Known = Gap;
  uint64_t Pc = 0;
  llvm::StringRef Name;
  bool IsGlobal = false;
  bool IsFragment = false;     ///< A cold part: jumps enter it, with a frame.
  bool IsGuess = false;        ///< Found by decoding a gap; it could be data.
  bool HasGuessedMode = false; ///< Only its bytes told ARM from Thumb.
  std::vector<uint64_t> OtherEntries; ///< As pcs.
};

class CodeMap {
public:
  CodeMap(const Image &, const UnwindTables &);

  /// Null only outside code.
  const Region *regionAt(uint64_t Address) const;
  /// Notes that functions begin at these pcs. Returns whether that is news.
  bool addFunctions(llvm::ArrayRef<uint64_t> Pcs, bool AreGuesses);

  /// Sorted by address. Adding functions moves them.
  std::vector<Region> Regions;

private:
  void addSized(std::vector<Region> New);
  void addOpen(std::vector<Region> New);
  void fillGaps();

  const Image &Binary;
};

} // namespace fpchain::check

#endif
