// Reports a raise that has no handler. dladdr knows only exported functions, so
// the names come from each file's own symbol table.
#include "Jump.h"
#include "formats/Elf.h"
#include "fpchain/walk.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

namespace fpchain::raising {
namespace {

constexpr size_t MaxFrames = 256;

void printFunction(const char *Path, uintptr_t Address) {
  int Fd = open(Path, O_RDONLY | O_CLOEXEC);
  if (Fd < 0)
    return;
  size_t Size = lseek(Fd, 0, SEEK_END);
  void *Data = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, Fd, 0);
  close(Fd);
  if (Data == MAP_FAILED)
    return;
  if (formats::Elf File; File.openFile(Data, Size))
    if (const char *Name = File.functionAt(Address))
      fprintf(stderr, " in %s", Name);
  munmap(Data, Size);
}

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
    printFunction(Path, Offset);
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
    printFrame(I - First, Pcs[I], fpchain_is_return_address(Kinds[I]));
  if (Walk.end == FPCHAIN_END_BUFFER_FULL)
    fputs("  ...\n", stderr);
  funlockfile(stderr);
  exit(FPCHAIN_UNCAUGHT_STATUS);
}

} // namespace fpchain::raising
