#include "check/binary/Image.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpchain::check {

/// The last of some sorted items whose address is at most Address.
template <class T, class Fn>
static const T *lastUpTo(ArrayRef<T> Items, uint64_t Address, Fn AddressOf) {
  const T *After = partition_point(
      Items, [&](const T &Item) { return AddressOf(Item) <= Address; });
  return After == Items.begin() ? nullptr : After - 1;
}

void mergeRanges(std::vector<Range> &Ranges) {
  sort(Ranges, [](Range A, Range B) { return A.Begin < B.Begin; });
  size_t Kept = 0;
  for (Range R : Ranges)
    if (Kept && R.Begin <= Ranges[Kept - 1].End)
      Ranges[Kept - 1].End = std::max(Ranges[Kept - 1].End, R.End);
    else
      Ranges[Kept++] = R;
  Ranges.resize(Kept);
}

const Range *findRange(ArrayRef<Range> Ranges, uint64_t Address) {
  const Range *R = lastUpTo(Ranges, Address, [](Range R) { return R.Begin; });
  return R && R->contains(Address) ? R : nullptr;
}

const Section *Image::sectionAt(uint64_t Address) const {
  const auto *S = lastUpTo<Section>(Sections, Address,
                                    [](const Section &S) { return S.Address; });
  return S && S->contains(Address) ? S : nullptr;
}

bool Image::isCode(uint64_t Address) const {
  const Section *S = sectionAt(Address);
  return S && S->Holds == Section::Code;
}

ArrayRef<uint8_t> Image::bytesAt(uint64_t Address) const {
  const Section *S = sectionAt(Address);
  return S ? S->Bytes.drop_front(Address - S->Address) : ArrayRef<uint8_t>();
}

std::optional<uint64_t> Image::read(uint64_t Address, unsigned Bytes) const {
  ArrayRef<uint8_t> Stored = bytesAt(Address);
  if (Bytes > 8 || Stored.size() < Bytes)
    return std::nullopt;
  if (Bytes == Arch->WordBytes) {
    const auto *Word = lastUpTo(ArrayRef(RelocatedWords), Address,
                                [](const auto &W) { return W.first; });
    if (Word && Word->first == Address)
      return Word->second;
  }
  uint64_t Value = 0;
  for (unsigned I = 0; I < Bytes; ++I)
    Value |= uint64_t(Stored[I]) << 8 * I;
  return Value;
}

const Symbol *Image::symbolAt(uint64_t Address) const {
  const auto *S = lastUpTo<Symbol>(
      Symbols, Address, [&](const Symbol &S) { return Arch->addressOf(S.Pc); });
  if (!S)
    return nullptr;
  uint64_t Start = Arch->addressOf(S->Pc);
  bool Contains = S->Size ? Address - Start < S->Size
                          : sectionAt(Start) == sectionAt(Address);
  return Contains ? S : nullptr;
}

bool Image::isFunctionSymbol(uint64_t Address) const {
  const Symbol *S = symbolAt(Address);
  return S && S->IsFunction && Arch->addressOf(S->Pc) == Address;
}

const Promise *Image::promiseAt(uint64_t Address) const {
  const auto *P = lastUpTo<Promise>(
      Promises, Address, [](const Promise &P) { return P.Code.Begin; });
  return P && P->Code.contains(Address) ? P : nullptr;
}

uint64_t Image::pcAt(uint64_t Address, uint64_t End) const {
  if (!Arch->ModeBit)
    return Address;
  if (auto After = StartsThumb.upper_bound(Address);
      After != StartsThumb.begin())
    return Address | std::prev(After)->second;
  if (binary_search(CodePointers, Address | Arch->ModeBit))
    return Address | Arch->ModeBit;
  return Arch->guessPc(Address, bytesAt(Address).take_front(End - Address));
}

} // namespace fpchain::check
