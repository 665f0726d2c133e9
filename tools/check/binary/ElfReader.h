// Turns an ELF file into an Image. ElfReader.cpp reads what all files have,
// ElfDynamic.cpp what the dynamic loader reads, and ElfObject.cpp does the
// linker's work for an object file. Nothing in the file is trusted.
#ifndef FPCHAIN_TOOLS_CHECK_BINARY_ELFREADER_H
#define FPCHAIN_TOOLS_CHECK_BINARY_ELFREADER_H

#include "check/binary/Image.h"
#include "formats/CodeTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Alignment.h"

namespace fpchain::check {

template <class ELFT> class ElfReader {
public:
  static llvm::Expected<Image> read(const Target &Arch, llvm::StringRef File,
                                    llvm::StringRef DebugFile);

private:
  using ElfFile = llvm::object::ELFFile<ELFT>;
  using Shdr = typename ELFT::Shdr;
  using Sym = typename ELFT::Sym;

  /// A symbol table, with the addresses that its symbols stand for.
  struct SymbolTable {
    llvm::ArrayRef<Sym> Entries;
    llvm::StringRef Names;
    std::vector<uint64_t> Values;
  };

  explicit ElfReader(const ElfFile &Elf) : Elf(Elf) {}

  llvm::Error readAll(llvm::StringRef DebugFile);
  llvm::Error readSections();
  llvm::Error readSegments();
  llvm::Error sortSections();
  llvm::Expected<SymbolTable> readSymbolTable(const ElfFile &, const Shdr &);
  void addSymbols(const SymbolTable &);
  void addDebugSymbols(llvm::StringRef DebugFile);
  void addMappingSymbols();
  void readPromises();
  void findCodePointers();

  llvm::Error readDynamic();
  void readDynamicRelocations(const std::map<int64_t, uint64_t> &Tags,
                              const SymbolTable &);
  /// The whole items of type T in Bytes bytes at Address.
  template <class T> llvm::ArrayRef<T> array(uint64_t Address, uint64_t Bytes) {
    llvm::ArrayRef<uint8_t> Stored = Result.bytesAt(Address).take_front(Bytes);
    if (!llvm::isAddrAligned(llvm::Align::Of<T>(), Stored.data()))
      return {};
    return {reinterpret_cast<const T *>(Stored.data()),
            Stored.size() / sizeof(T)};
  }

  llvm::Error placeSections();
  llvm::Error relocate(const SymbolTable &);
  llvm::Expected<typename ElfFile::RelsOrRelas>
  readCompactRelocations(const Shdr &);

  /// Where an object's undefined symbols lie: each has an address of its own.
  static constexpr uint64_t FirstImport = 0x04000000;

  const ElfFile &Elf;
  Image Result;
  llvm::ArrayRef<Shdr> Headers;
  std::vector<formats::CodeTable> CodeTables;
  std::vector<uint64_t> Addresses;   ///< By section index.
  std::map<uint64_t, char> Mappings; ///< The letters of $a, $t, $x and $d.
};

} // namespace fpchain::check

#endif
