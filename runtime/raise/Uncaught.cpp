// Reports a raise that has no handler. dladdr knows only exported functions, so
// the names come from each file's own symbol table.
#include "Jump.h"
#include "fpchain/walk.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

namespace fpchain::raising {
namespace {

constexpr size_t MaxFrames = 256;

/// An ELF file, mapped. Nothing in it is trusted.
class SymbolFile {
public:
  explicit SymbolFile(const char *Path) {
    int Fd = open(Path, O_RDONLY | O_CLOEXEC);
    if (Fd < 0)
      return;
    off_t End = lseek(Fd, 0, SEEK_END);
    Base = mmap(nullptr, End, PROT_READ, MAP_PRIVATE, Fd, 0);
    Size = Base == MAP_FAILED ? 0 : End;
    close(Fd);
  }
  ~SymbolFile() {
    if (Size)
      munmap(Base, Size);
  }
  SymbolFile(const SymbolFile &) = delete;

  /// The name of the function that holds the address, or null.
  const char *functionAt(uintptr_t Address) const {
    const auto *Header = array<ElfW(Ehdr)>(0, 1);
    if (!Header || memcmp(Header->e_ident, ELFMAG, SELFMAG) != 0)
      return nullptr;
    const auto *Sections = array<ElfW(Shdr)>(Header->e_shoff, Header->e_shnum);
    for (unsigned I = 0; Sections && I != Header->e_shnum; ++I) {
      const ElfW(Shdr) &Table = Sections[I];
      if ((Table.sh_type != SHT_SYMTAB && Table.sh_type != SHT_DYNSYM) ||
          Table.sh_link >= Header->e_shnum)
        continue;
      if (const char *Name = search(Table, Sections[Table.sh_link], Address,
                                    Header->e_machine == EM_ARM))
        return Name;
    }
    return nullptr;
  }

private:
  template <class T> const T *array(size_t Offset, size_t Count) const {
    if (Offset >= Size || Offset % alignof(T) ||
        Count > (Size - Offset) / sizeof(T))
      return nullptr;
    return reinterpret_cast<const T *>(static_cast<char *>(Base) + Offset);
  }

  const char *search(const ElfW(Shdr) & Table, const ElfW(Shdr) & Strings,
                     uintptr_t Address, uintptr_t ThumbBit) const {
    size_t Count = Table.sh_size / sizeof(ElfW(Sym));
    const auto *Symbols = array<ElfW(Sym)>(Table.sh_offset, Count);
    const char *Names = array<char>(Strings.sh_offset, Strings.sh_size);
    if (!Symbols || !Names || !Strings.sh_size || Names[Strings.sh_size - 1])
      return nullptr;
    for (const ElfW(Sym) *S = Symbols; S != Symbols + Count; ++S)
      if (ELF32_ST_TYPE(S->st_info) == STT_FUNC &&
          Address - (S->st_value & ~ThumbBit) < S->st_size &&
          S->st_name < Strings.sh_size)
        return Names + S->st_name;
    return nullptr;
  }

  void *Base = nullptr;
  size_t Size = 0;
};

struct Location {
  uintptr_t Address;
  const char *Path = nullptr;
  uintptr_t Bias = 0;
};

int locate(dl_phdr_info *Object, size_t, void *Argument) {
  auto &Where = *static_cast<Location *>(Argument);
  for (unsigned I = 0; I != Object->dlpi_phnum; ++I) {
    const ElfW(Phdr) &Segment = Object->dlpi_phdr[I];
    if (Segment.p_type == PT_LOAD &&
        Where.Address - Object->dlpi_addr - Segment.p_vaddr < Segment.p_memsz) {
      Where.Path = Object->dlpi_name ? Object->dlpi_name : "";
      Where.Bias = Object->dlpi_addr;
      return 1;
    }
  }
  return 0;
}

void printFrame(size_t Index, void *Pc, bool IsReturnAddress) {
  Location Where = {reinterpret_cast<uintptr_t>(Pc) - IsReturnAddress};
  fprintf(stderr, "  #%zu %p", Index, Pc);
  if (dl_iterate_phdr(locate, &Where)) {
    const char *Shown = Where.Path, *Path = Where.Path;
    if (!*Path) {
      Shown = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
      // Without a base, the kernel may have run the loader as the program.
      bool Direct = getauxval(AT_BASE) || !Shown || access(Shown, R_OK);
      Path = Direct ? "/proc/self/exe" : Shown;
    }
    uintptr_t Offset = Where.Address - Where.Bias;
    SymbolFile File(Path);
    if (const char *Name = File.functionAt(Offset))
      fprintf(stderr, " in %s", Name);
    fprintf(stderr, " (%s+%#zx)", Shown ? Shown : Path, size_t(Offset));
  }
  fputc('\n', stderr);
}

} // namespace

void exitUncaught(void *Value, void *Raiser, void *const *Earlier,
                  size_t Depth) {
  void *Pcs[MaxFrames];
  uint8_t Kinds[MaxFrames];
  fpchain_walk_result Walk = fpchain_walk(nullptr, Pcs, Kinds, MaxFrames);
  // The walker has taken off the Thumb bit.
  size_t First = 0;
  while (First != Walk.count && (reinterpret_cast<uintptr_t>(Pcs[First]) | 1) !=
                                    (reinterpret_cast<uintptr_t>(Raiser) | 1))
    ++First;
  if (First == Walk.count)
    First = 0;

  // What the program has printed comes first, also in a shared pipe.
  fflush(stdout);
  flockfile(stderr);
  fprintf(stderr, "fpchain: uncaught raise of %#zx\n",
          reinterpret_cast<size_t>(Value));
  for (size_t I = 0; I != Depth; ++I)
    printFrame(I, Earlier[I], true);
  if (Depth)
    fputs("re-raised at\n", stderr);
  for (size_t I = First; I != Walk.count; ++I)
    printFrame(I - First, Pcs[I], Kinds[I] == FPCHAIN_ENTRY_RETURN_ADDRESS);
  if (Walk.end == FPCHAIN_END_BUFFER_FULL)
    fputs("  ...\n", stderr);
  funlockfile(stderr);
  exit(FPCHAIN_UNCAUGHT_STATUS);
}

} // namespace fpchain::raising
