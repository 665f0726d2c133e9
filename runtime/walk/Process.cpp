#include "walk/Process.h"
#include "base/System.h"

#include <linux/prctl.h>
#include <sys/auxv.h>

fpchain::unwind::Published fpchain_published;

asm(".pushsection .note.fpchain-walk, \"a\", %note\n"
    ".balign 4\n"
    ".long 2f - 1f, 4, 1\n"
    "1: .asciz \"" FPCHAIN_PUBLISHED_NOTE "\"\n"
    "2: .balign 4\n"
    ".long fpchain_published - .\n"
    ".popsection");

namespace fpchain::walk {

Caches OwnCaches;
[[clang::require_constant_initialization]] OwnSpace ThisProcess(OwnCaches);

bool isReadable(Word Address) {
  // The kernel reads the mask before it refuses the operation. mincore and
  // msync would take a guard page for readable.
  constexpr Word NoSuchOperation = ~Word(0), MaskBytes = 8;
  return base::sys(SYS_rt_sigprocmask, NoSuchOperation, Address & -MaskBytes, 0,
                   MaskBytes) == -EINVAL;
}

bool OwnSpace::view(Span Wanted, Bytes &Window) {
  Span Found{pageOf(Wanted.Begin), pageOf(Wanted.End - 1) + PageBytes};
  if (Found.empty())
    return false;
  for (Word Page = Found.Begin; Page != Found.End; Page += PageBytes)
    if (!Window.contains(Page, PageBytes) &&
        !isReadable(Wanted.Begin > Page ? Wanted.Begin : Page))
      return false;
  if (Window.contains(Found.Begin, 0))
    Found.Begin = Window.Begin;
  Window = {Found};
  return true;
}

uint32_t *findRegistryWord(Word Pc) {
  auto Child = [](Word Node, Word Index) {
    return __atomic_load_n(reinterpret_cast<Word *>(Node) + Index,
                           __ATOMIC_ACQUIRE);
  };
  Word Root = Child(addressOf(&fpchain_published.RegistryRoot), 0);
  return reinterpret_cast<uint32_t *>(Registry::find(Root, Pc, Child));
}

bool OwnSpace::isRegistered(Word Pc) {
  const uint32_t *Bits = findRegistryWord(Pc);
  return Bits && bit(__atomic_load_n(Bits, __ATOMIC_RELAXED), Pc % 32);
}

Word OwnSpace::vectorGranules() {
  long Length = base::sys(SYS_prctl, PR_SVE_GET_VL);
  return Length < 0 ? 0 : (Length & PR_SVE_VL_LEN_MASK) / 8;
}

// The loader fills a pointer at start-up, where it may bind a call lazily.
static auto *volatile GetAuxiliaryValue = getauxval;
static auto *volatile ErrnoLocation = __errno_location;

// Threads and signal handlers may race to find the facts below. All store the
// same values, so none has to wait.
const Process &process() {
  FPCHAIN_IN_TOUCHED_PAGE static Process Facts;
  FPCHAIN_IN_TOUCHED_PAGE static bool Found;
  if (__atomic_load_n(&Found, __ATOMIC_ACQUIRE))
    return Facts;
  int &Errno = *ErrnoLocation();
  int Saved = Errno;
  auto Find = [](Word &Fact, unsigned long Type) {
    __atomic_store_n(&Fact, GetAuxiliaryValue(Type), __ATOMIC_RELAXED);
  };
  Find(Facts.ProgramHeaders, AT_PHDR);
  Find(Facts.ProgramHeaderCount, AT_PHNUM);
  Find(Facts.Loader, AT_BASE);
  Find(Facts.Vdso, AT_SYSINFO_EHDR);
  Find(Facts.StackTop, AT_RANDOM);
  Errno = Saved;
  __atomic_store_n(&Found, true, __ATOMIC_RELEASE);
  return Facts;
}

static Span findEhFrameSection(int File) {
#ifdef SYS_mmap2
  constexpr long Map = SYS_mmap2;
#else
  constexpr long Map = SYS_mmap;
#endif
  Word Size = base::sys(SYS_lseek, File, 0, SEEK_END);
  Word Data = base::sys(Map, 0, Size, PROT_READ, MAP_PRIVATE, File);
  if (Data > -PageBytes)
    return {};
  Elf Image;
  Image.openFile(reinterpret_cast<const void *>(Data), Size);
  Span Section = Image.contents(Image.findSection(".eh_frame"));
  base::sys(SYS_munmap, Data, Size);
  return Section;
}

Span unindexedEhFrame(Word Bias) {
  static Span Section;
  static bool Found;
  if (!__atomic_load_n(&Found, __ATOMIC_ACQUIRE)) {
    int File = base::openFile("/proc/self/exe");
    if (File < 0)
      return {};
    Span Read = findEhFrameSection(File);
    base::sys(SYS_close, File);
    __atomic_store_n(&Section.Begin, Read.Begin, __ATOMIC_RELAXED);
    __atomic_store_n(&Section.End, Read.End, __ATOMIC_RELAXED);
    __atomic_store_n(&Found, true, __ATOMIC_RELEASE);
  }
  return {Section.Begin + Bias, Section.End + Bias};
}

} // namespace fpchain::walk
