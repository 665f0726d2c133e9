// Go programs have no .eh_frame, and keep a table of their functions even when
// stripped. Its form has been the same since Go 1.18: a header of words, then
// pairs of a function's offset in the code and the offset of its description,
// which begins with the former again and the offset of its name.
#include "check/binary/Image.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::check {

void readGoFunctions(Image &Binary, bool HasSymbols) {
  auto Named = [&](StringRef Suffix) -> const Section * {
    for (const Section &S : Binary.Sections)
      if (S.Name.ends_with(Suffix))
        return &S;
    return nullptr;
  };
  const Section *Table = Named(".gopclntab"), *Text = Named(".text");
  Binary.IsGo = Table;
  if (!Table || !Text || HasSymbols)
    return;
  auto Half = [&](uint64_t At) { return Binary.read(At, 4).value_or(0); };
  uint64_t Magic = Half(Table->Address);
  if (Magic != 0xfffffff0 && Magic != 0xfffffff1)
    return;

  enum HeaderWord { Count, TextStart = 2, NamesOffset, PairsOffset = 7 };
  auto Header = [&](HeaderWord Index) {
    unsigned Word = Binary.Arch->WordBytes;
    return Binary.read(Table->Address + 8 + Index * Word, Word).value_or(0);
  };
  uint64_t Code = Header(TextStart) ? Header(TextStart) : Text->Address;
  uint64_t Names = Table->Address + Header(NamesOffset);
  uint64_t Pairs = Table->Address + Header(PairsOffset);
  uint64_t Functions =
      std::min<uint64_t>(Header(Count), Table->Bytes.size() / 8);
  for (uint64_t At = Pairs; Functions--; At += 8) {
    uint64_t Start = Code + Half(At), End = Code + Half(At + 8);
    if (!Binary.isCode(Start) || End - Start > Binary.bytesAt(Start).size())
      continue;
    StringRef Name = stringAt(toStringRef(Binary.bytesAt(Names)),
                              Half(Pairs + Half(At + 4) + 4));
    Binary.Symbols.push_back({Name, Start, End - Start, /*IsFunction=*/true});
  }
}

} // namespace fpchain::check
