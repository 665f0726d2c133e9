// Finds the loaded module that holds a pc.
//
// dl_iterate_phdr takes a lock that the interrupted thread may hold. glibc has
// the lock-free _dl_find_object. musl never unloads, so the list that it keeps
// for debuggers can be read as it is.
#include "base/Freestanding.h"
#include "walk/Process.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

#if defined(__x86_64__) || defined(__i386__)
#include "arch/x86/Keys.h"
#endif

#pragma weak _dl_find_object
#pragma weak gnu_get_libc_version
#pragma weak pthread_exit

extern "C" [[gnu::weak]] r_debug *_dl_debug_addr; // musl's

namespace fpchain::walk {

// The loader fills a pointer at start-up, where it may bind a call lazily.
static auto *volatile FindLoadedObject = _dl_find_object;

static bool isMusl() { return !&_dl_find_object && !&gnu_get_libc_version; }

static void openProgram(Elf &Image) {
  const Process &P = process();
  if (!Image.openLoaded(pageOf(P.ProgramHeaders), isReadable))
    Image.openLoadedSegments(P.ProgramHeaders, P.ProgramHeaderCount);
}

static bool findCode(Word Pc, Module &Mod) {
  Mod.Code = Mod.Image.codeAt(Pc);
  return !Mod.Code.empty();
}

/// The loader's own entry follows only objects that came with the program, and
/// no dlclose changes that part of the list.
static bool cameWithProgram(const link_map *Map) {
  dl_find_object Loader;
  if (!process().Loader ||
      FindLoadedObject(reinterpret_cast<void *>(process().Loader), &Loader))
    return false;
  const link_map *Earlier = Loader.dlfo_link_map;
  while (Earlier && Earlier != Map)
    Earlier = Earlier->l_prev;
  return Earlier;
}

/// glibc gives a new library the address and even the link_map of one that it
/// has closed, so only the contents tell them apart.
static void identify(Module &Mod) {
  Bytes Id = Mod.Image.buildId();
  Mod.Cacheable = Id.size() >= 8;
  if (!Mod.Cacheable)
    return;
  uint64_t Hash = base::mix(base::mix(0, Mod.Code.Begin), Mod.Code.End);
  for (Cursor C(Id); !C.done();)
    Hash = base::mix(Hash, C.read<uint32_t>());
  Mod.Salt = Hash >> 32 ? Hash >> 32 : 1;
}

static bool askGlibc(Word Pc, Module &Mod) {
  dl_find_object Result;
  if (FindLoadedObject(reinterpret_cast<void *>(Pc), &Result) ||
      !Mod.Image.openLoaded(pageOf(addressOf(Result.dlfo_map_start)),
                            isReadable, addressOf(Result.dlfo_map_end)) ||
      !findCode(Pc, Mod))
    return false;
  if (!cameWithProgram(Result.dlfo_link_map))
    identify(Mod);
  return true;
}

static Word findDebuggerList() {
  // When musl's loader is run as a command, it is the program in the kernel's
  // eyes, and has no DT_DEBUG.
  if (&_dl_debug_addr)
    return addressOf(_dl_debug_addr);
  Elf Program;
  openProgram(Program);
  for (Cursor C(Program.contents(PT_DYNAMIC)); !C.done();)
    if (auto Entry = C.read<ElfW(Dyn)>(); Entry.d_tag == DT_DEBUG)
      return Entry.d_un.d_ptr;
  return 0;
}

/// The header of the module at a fixed address, given its dynamic section.
static Word findFixedHeader(Word Dynamic) {
  static Word Header;
  if (Word Known = __atomic_load_n(&Header, __ATOMIC_RELAXED))
    return Known;
  Elf Image;
  Word Page = pageOf(Dynamic);
  while (Page && !(isReadable(Page) && Image.openLoaded(Page, isReadable) &&
                   !Image.bias()))
    Page -= PageBytes;
  __atomic_store_n(&Header, Page ? Page : 1, __ATOMIC_RELAXED);
  return Page;
}

static bool searchDebuggerList(Word Pc, Module &Mod) {
  Word Debug = findDebuggerList();
  if (!Debug)
    return false;
  // A dlopen that fails takes its entries back, so each read is checked.
  constexpr unsigned MaxObjects = 1 << 14;
  Memory Heap({}, &ThisProcess);
  auto Field = [&](Word Map, Word Offset) {
    return Heap.wordAt(Map + Offset, 0, sizeof(Word));
  };
  Word Map = load<Word>(Debug + offsetof(r_debug, r_map));
  Word Nearest = 0, Dynamic = 0;
  for (unsigned I = 0; Map && I < MaxObjects; ++I) {
    Word Base = Field(Map, offsetof(link_map, l_addr));
    if (Base <= Pc && (Base > Nearest || !Dynamic)) {
      Nearest = Base;
      Dynamic = Field(Map, offsetof(link_map, l_ld));
    }
    Map = Field(Map, offsetof(link_map, l_next));
  }
  if (!Nearest && !process().Loader && Dynamic < UINT32_MAX)
    Nearest = findFixedHeader(Dynamic);
  return Nearest >= PageBytes && isReadable(Nearest) &&
         Mod.Image.openLoaded(Nearest, isReadable, Dynamic) &&
         findCode(Pc, Mod);
}

/// Generated code may be execute-only, or behind a protection key, which every
/// signal handler lacks.
static bool isBehindKey([[maybe_unused]] Word Pc) {
#if defined(__x86_64__) || defined(__i386__)
  return x86::withAllKeys([Pc] { return isReadable(Pc); });
#else
  return false;
#endif
}

/// Only /proc knows which anonymous memory is executable.
bool OwnSpace::mayBeCode(Word Pc) {
  Elf Program;
  openProgram(Program);
  dl_find_object Library;
  return !Program.holds(Pc) &&
         (!FindLoadedObject ||
          FindLoadedObject(reinterpret_cast<void *>(Pc), &Library)) &&
         (isReadable(Pc) || isBehindKey(Pc));
}

bool OwnSpace::findModule(Word Pc, Module &Mod) {
  if (isMusl()) {
    Mod.Exits[0] = addressOf(exit);
    Mod.Exits[1] = addressOf(pthread_exit);
  }
  openProgram(Mod.Image);
  Mod.IsProgram = findCode(Pc, Mod);
  if (Mod.IsProgram) {
    if (Mod.Image.contents(PT_GNU_EH_FRAME).empty())
      Mod.EhFrameSection = unindexedEhFrame(Mod.Image.bias());
    return true;
  }
  if (FindLoadedObject && askGlibc(Pc, Mod))
    return true;
  // glibc cannot answer while the loader is still starting the program.
  for (unsigned I = 0; I < 2; ++I) {
    Word Image = I ? process().Loader : process().Vdso;
    if (Image && Mod.Image.openLoaded(Image, isReadable) && findCode(Pc, Mod))
      return true;
  }
  if (FindLoadedObject || !searchDebuggerList(Pc, Mod))
    return false;
  if (!isMusl())
    identify(Mod);
  return true;
}

} // namespace fpchain::walk
