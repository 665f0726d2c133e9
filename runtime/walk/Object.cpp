// dl_iterate_phdr takes a lock that the interrupted thread may hold. glibc has
// the lock-free _dl_find_object. musl never unloads, so the list that it keeps
// for debuggers can be read as it is.
#include "walk/Object.h"
#include "walk/Process.h"
#include "walk/Thread.h"

#include <dlfcn.h>

#pragma weak _dl_find_object

namespace fpchain::walk {

// The loader fills a pointer at start-up, where it may bind a call lazily.
static auto *volatile FindLoadedObject = _dl_find_object;

Span Object::segmentAt(Word Address) const {
  for (const ElfW(Phdr) *H = Headers; H != Headers + HeaderCount; ++H) {
    Span Segment{Bias + H->p_vaddr, Bias + H->p_vaddr + H->p_filesz};
    if (H->p_type == PT_LOAD && (H->p_flags & PF_R) &&
        Segment.contains(Address))
      return Segment;
  }
  return {};
}

Span Object::contents(const ElfW(Phdr) & Header) const {
  Word Begin = Bias + Header.p_vaddr;
  if (!segmentAt(Begin).contains(Begin, Header.p_filesz))
    return {};
  return {Begin, Begin + Header.p_filesz};
}

Span Object::contents(uint32_t Type) const {
  for (const ElfW(Phdr) *H = Headers; H != Headers + HeaderCount; ++H)
    if (H->p_type == Type)
      return contents(*H);
  return {};
}

static bool isNamed(Cursor Name, const char *Wanted) {
  while (*Wanted)
    if (Name.byte() != static_cast<uint8_t>(*Wanted++))
      return false;
  return Name.byte() == 0 && Name.ok();
}

Span Object::note(const char *Name, uint32_t Type) const {
  for (const ElfW(Phdr) *H = Headers; H != Headers + HeaderCount; ++H) {
    if (H->p_type != PT_NOTE)
      continue;
    Span Notes = contents(*H);
    Word Mask = H->p_align == 8 ? 7 : 3;
    for (Cursor C(Notes, Notes.Begin); !C.done();) {
      auto Note = C.read<ElfW(Nhdr)>();
      Cursor Owner = C.take(Note.n_namesz);
      C.skip(-C.position() & Mask);
      Word Descriptor = C.position();
      if (C.skip(Note.n_descsz) && Note.n_type == Type && isNamed(Owner, Name))
        return {Descriptor, C.position()};
      C.skip(-C.position() & Mask);
    }
  }
  return {};
}

/// Takes the program headers from a readable page that may begin an object.
static bool openImage(Word Image, Object &O) {
  const auto &Header = *reinterpret_cast<const ElfW(Ehdr) *>(Image);
  if (load<uint32_t>(Image) != load<uint32_t>(addressOf(ELFMAG)) ||
      !Span{0, PageBytes}.contains(Header.e_phoff,
                                   Header.e_phnum * sizeof *O.Headers))
    return false;
  O.Headers = reinterpret_cast<const ElfW(Phdr) *>(Image + Header.e_phoff);
  O.HeaderCount = Header.e_phnum;
  for (const ElfW(Phdr) *H = O.Headers; H != O.Headers + O.HeaderCount; ++H) {
    if (H->p_type == PT_LOAD) {
      O.Bias = Image - (H->p_vaddr - H->p_offset);
      O.Entry = Header.e_entry ? O.Bias + Header.e_entry : 0;
      return true;
    }
  }
  return false;
}

static bool openProgram(Object &O) {
  const Process &P = process();
  if (openImage(pageOf(P.ProgramHeaders), O))
    return true;
  // Tools such as patchelf move the headers away from the ELF header.
  O.Headers = reinterpret_cast<const ElfW(Phdr) *>(P.ProgramHeaders);
  O.HeaderCount = P.ProgramHeaderCount;
  for (const ElfW(Phdr) *H = O.Headers; H != O.Headers + O.HeaderCount; ++H)
    if (H->p_type == PT_PHDR)
      O.Bias = P.ProgramHeaders - H->p_vaddr;
  return true;
}

static bool findCode(Word Address, Object &O) {
  for (const ElfW(Phdr) *H = O.Headers; H != O.Headers + O.HeaderCount; ++H) {
    O.Code = {O.Bias + H->p_vaddr, O.Bias + H->p_vaddr + H->p_filesz};
    if (H->p_type == PT_LOAD && (H->p_flags & PF_X) && O.Code.contains(Address))
      return true;
  }
  return false;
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
static void identify(Object &O) {
  Span Id = O.note("GNU", NT_GNU_BUILD_ID);
  O.Cacheable = Id.size() >= 8;
  if (!O.Cacheable)
    return;
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  uint64_t Hash = O.Code.Begin * Odd + O.Code.End;
  for (Cursor C(Id, Id.Begin); !C.done();)
    Hash = (Hash ^ Hash >> 32 ^ C.read<uint32_t>()) * Odd;
  O.Salt = Hash >> 32 ? Hash >> 32 : 1;
}

static bool askGlibc(Word Address, Object &O) {
  dl_find_object Result;
  if (FindLoadedObject(reinterpret_cast<void *>(Address), &Result) ||
      !openImage(pageOf(addressOf(Result.dlfo_map_start)), O) ||
      !findCode(Address, O))
    return false;
  if (!cameWithProgram(Result.dlfo_link_map))
    identify(O);
  return true;
}

static bool searchDebuggerList(Word Address, Object &O) {
  openProgram(O);
  Span Dynamic = O.contents(PT_DYNAMIC);
  Word Debug = 0;
  for (Cursor C(Dynamic, Dynamic.Begin); !C.done() && !Debug;)
    if (auto Entry = C.read<ElfW(Dyn)>(); Entry.d_tag == DT_DEBUG)
      Debug = Entry.d_un.d_ptr;
  if (!Debug)
    return false;

  // A dlopen that fails takes its entries back, so each read is checked.
  constexpr unsigned MaxObjects = 1 << 14;
  Memory Heap({}, findReadable);
  Word Next = load<Word>(Debug + offsetof(r_debug, r_map)), Nearest = 0;
  link_map Map;
  for (unsigned I = 0; Next && I < MaxObjects && Heap.read(Next, Map); ++I) {
    if (Map.l_addr <= Address && Map.l_addr > Nearest)
      Nearest = Map.l_addr;
    Next = addressOf(Map.l_next);
  }
  return Nearest && isReadable(Nearest) && openImage(Nearest, O) &&
         findCode(Address, O);
}

bool findObject(Word Address, Object &O) {
  O.IsProgram = openProgram(O) && findCode(Address, O);
  if (O.IsProgram)
    return true;
  if (FindLoadedObject && askGlibc(Address, O))
    return true;
  // glibc cannot answer while the loader is still starting the program.
  for (unsigned I = 0; I < 2; ++I) {
    Word Image = I ? process().Loader : process().Vdso;
    if (Image && openImage(Image, O) && findCode(Address, O))
      return true;
  }
  if (FindLoadedObject || !searchDebuggerList(Address, O))
    return false;
  if (!isMusl())
    identify(O);
  return true;
}

} // namespace fpchain::walk
