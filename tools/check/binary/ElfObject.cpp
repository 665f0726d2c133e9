// Links an object file by itself, at addresses that no one else sees.
#include "check/binary/ElfReader.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace llvm::object;

namespace fpchain::check {

// Unlike any common constant, and small enough for 32-bit relocations.
constexpr uint64_t FirstSection = 0x13570000, AddressLimit = 0x7fff0000;
constexpr uint64_t GlobalOffsetTable = 0x03000000;

template <class ELFT> Error ElfReader<ELFT>::placeSections() {
  Result.Copy.assign(Elf.base(), Elf.end());
  uint64_t Next = FirstSection;
  for (const Shdr &Header : Headers) {
    if (is_contained({SHT_REL, SHT_RELA, SHT_CREL}, Header.sh_type) &&
        (Header.sh_link >= Headers.size() ||
         Headers[Header.sh_link].sh_type != SHT_SYMTAB))
      return createStringError("relocations refer to no symbol table");
    bool Placed = Header.sh_flags & SHF_ALLOC && Header.sh_type != SHT_NOBITS &&
                  Header.sh_type != SHT_NULL;
    Addresses.push_back(Placed ? Next : 0);
    if (!Placed)
      continue;
    if (Header.sh_size > AddressLimit || Next + Header.sh_size > AddressLimit)
      return createStringError("its sections claim more than 1.6 GB");
    // The space between keeps the end of one section apart from the next.
    Next = alignTo(Next + Header.sh_size + 1, 64);
  }
  return Error::success();
}

template <class ELFT>
Error ElfReader<ELFT>::relocate(const SymbolTable &Table) {
  for (const Shdr &Header : Headers) {
    if (!is_contained({SHT_REL, SHT_RELA, SHT_CREL}, Header.sh_type))
      continue;
    if (Header.sh_info >= Headers.size())
      return createStringError("relocations apply to no section");
    uint64_t Base = Addresses[Header.sh_info];
    if (!Base)
      continue;
    const Shdr &Patched = Headers[Header.sh_info];
    auto Bytes =
        MutableArrayRef(Result.Copy).slice(Patched.sh_offset, Patched.sh_size);

    bool InRange = true;
    auto Apply = [&](const auto &R, std::optional<int64_t> Addend) {
      uint32_t Symbol = R.getSymbol(false);
      InRange &= R.r_offset <= Bytes.size() && Symbol < Table.Values.size();
      if (InRange)
        Result.Arch->relocate({R.getType(false), Base + R.r_offset,
                               Symbol ? Table.Values[Symbol] : 0, Addend,
                               GlobalOffsetTable, Bytes.drop_front(R.r_offset)},
                              Result);
    };
    ArrayRef<typename ELFT::Rel> Rels;
    ArrayRef<typename ELFT::Rela> Relas;
    typename ElfFile::RelsOrRelas Compact;
    if (Error E = Header.sh_type == SHT_REL ? Elf.rels(Header).moveInto(Rels)
                  : Header.sh_type == SHT_RELA
                      ? Elf.relas(Header).moveInto(Relas)
                      : readCompactRelocations(Header).moveInto(Compact))
      return E;
    if (Header.sh_type == SHT_CREL)
      std::tie(Rels, Relas) = Compact;
    for (const auto &R : Rels)
      Apply(R, std::nullopt);
    for (const auto &R : Relas)
      Apply(R, int64_t(R.r_addend));
    if (!InRange)
      return createStringError("a relocation of section " +
                               Twine(Header.sh_info) + " is out of range");
  }
  return Error::success();
}

template <class ELFT>
Expected<typename ELFFile<ELFT>::RelsOrRelas>
ElfReader<ELFT>::readCompactRelocations(const Shdr &Header) {
  Expected<ArrayRef<uint8_t>> Bytes = Elf.getSectionContents(Header);
  if (!Bytes)
    return Bytes.takeError();
  // LLVM allocates as many as the header claims. Each takes at least a byte.
  Expected<uint64_t> Claim = Elf.getCrelHeader(*Bytes);
  if (!Claim)
    return Claim.takeError();
  if (*Claim / 8 > Bytes->size())
    return createStringError("a list of relocations is incomplete");
  return Elf.decodeCrel(*Bytes);
}

template Error ElfReader<ELF32LE>::placeSections();
template Error ElfReader<ELF64LE>::placeSections();
template Error ElfReader<ELF32LE>::relocate(const SymbolTable &);
template Error ElfReader<ELF64LE>::relocate(const SymbolTable &);

} // namespace fpchain::check
