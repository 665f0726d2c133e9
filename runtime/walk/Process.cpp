// Threads and signal handlers may race to find these facts. All store the same
// values, so none has to wait.
#include "walk/Process.h"
#include "walk/Arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak _dl_find_object
#pragma weak gnu_get_libc_version
#pragma weak pthread_exit

namespace fpchain::walk {

// The loader fills a pointer at start-up, where it may bind a call lazily.
static auto *volatile GetAuxiliaryValue = getauxval;
static auto *volatile ErrnoLocation = __errno_location;

const Process &process() {
  static Process Facts;
  static bool Found;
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

template <class T> static bool readAt(long File, Word Offset, T &Value) {
  return arch::systemCall(SYS_lseek, File, Offset, SEEK_SET) >= 0 &&
         arch::systemCall(SYS_read, File, addressOf(&Value), sizeof Value) ==
             sizeof Value;
}

static Span findEhFrameSection(long File) {
  ElfW(Ehdr) Header;
  ElfW(Shdr) Names, Section;
  auto ReadSection = [&](unsigned Index, ElfW(Shdr) & Into) {
    return readAt(File, Header.e_shoff + Index * sizeof Into, Into);
  };
  if (!readAt(File, 0, Header) || !ReadSection(Header.e_shstrndx, Names))
    return {};
  for (unsigned I = 0; I < Header.e_shnum && ReadSection(I, Section); ++I) {
    constexpr char Wanted[] = ".eh_frame";
    char Name[sizeof Wanted];
    if (!readAt(File, Names.sh_offset + Section.sh_name, Name))
      continue;
    unsigned Same = 0;
    while (Same < sizeof Name && Name[Same] == Wanted[Same])
      ++Same;
    if (Same == sizeof Name)
      return {Section.sh_addr, Section.sh_addr + Section.sh_size};
  }
  return {};
}

Span unindexedEhFrame(Word Bias) {
  static Span Section;
  static bool Found;
  if (!__atomic_load_n(&Found, __ATOMIC_ACQUIRE)) {
    long File = arch::systemCall(SYS_openat, AT_FDCWD,
                                 addressOf("/proc/self/exe"), O_CLOEXEC);
    if (File < 0)
      return {};
    Span Read = findEhFrameSection(File);
    arch::systemCall(SYS_close, File);
    __atomic_store_n(&Section.Begin, Read.Begin, __ATOMIC_RELAXED);
    __atomic_store_n(&Section.End, Read.End, __ATOMIC_RELAXED);
    __atomic_store_n(&Found, true, __ATOMIC_RELEASE);
  }
  return {Section.Begin + Bias, Section.End + Bias};
}

bool isMusl() { return !&_dl_find_object && !&gnu_get_libc_version; }

bool isMuslExit(Word Target) {
  return Target && isMusl() &&
         (Target == addressOf(exit) || Target == addressOf(pthread_exit));
}

} // namespace fpchain::walk
