#include "throw/Modules.h"
#include "base/Freestanding.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#pragma weak _dl_find_object

// A linker script may leave the header unmapped.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char __ehdr_start[];

namespace fpchain::throwing {

/// The shortest build ID, which is lld's default. Twice as much is hashed.
constexpr Word IdBytes = 8;

static Elf Own;
static const link_map *Loader, *Program;
static Word ProgramStart;

/// It takes no lock.
static bool askLoader(Word Address, dl_find_object &Result) {
  return _dl_find_object &&
         !_dl_find_object(reinterpret_cast<void *>(Address), &Result);
}

static bool open(Elf &Image, Word Start) {
  return Image.openLoaded(Start, [](Word) { return false; });
}

/// The loader's own entry follows only objects that came with the program.
static bool cameWithProgram(const link_map *Map) {
  const link_map *Earlier = Loader;
  while (Earlier && Earlier != Map)
    Earlier = Earlier->l_prev;
  return Earlier;
}

static uint32_t saltOf(const dl_find_object &Library, Word IdOffset) {
  Word Start = addressOf(Library.dlfo_map_start), Id = pageOf(Start) + IdOffset;
  uint64_t Hash = base::mix(base::mix(Start, load<uint64_t>(Id)),
                            load<uint64_t>(Id + IdBytes));
  return Hash >> 32 ? Hash >> 32 : 1;
}

bool openOwnModule() {
  if (dl_find_object Found; askLoader(getauxval(AT_BASE), Found))
    Loader = Found.dlfo_link_map;
  ProgramStart = pageOf(getauxval(AT_PHDR));
  if (dl_find_object Found; askLoader(getauxval(AT_PHDR), Found))
    Program = Found.dlfo_link_map;
  return addressOf(__ehdr_start) && open(Own, addressOf(__ehdr_start));
}

bool isOwn(Word Address) { return Own.holds(Address); }

bool namesLoader() { return !Own.contents(PT_INTERP).empty(); }

Word moduleStart(Word Address) {
  if (isOwn(Address))
    return addressOf(__ehdr_start);
  dl_find_object Found;
  if (askLoader(Address, Found))
    return addressOf(Found.dlfo_map_start);
  // Before glibc 2.35 there is only the list, and its lock.
  auto ToStart = [](dl_phdr_info *Info, size_t, void *InOut) {
    Word &Address = *static_cast<Word *>(InOut);
    for (unsigned I = 0; I < Info->dlpi_phnum; ++I)
      if (const auto &Segment = Info->dlpi_phdr[I];
          Segment.p_type == PT_LOAD &&
          Address - Info->dlpi_addr - Segment.p_vaddr < Segment.p_memsz) {
        Address = pageOf(addressOf(Info->dlpi_phdr));
        return 1;
      }
    return 0;
  };
  return dl_iterate_phdr(ToStart, &Address) ? Address : 0;
}

bool staysLoaded(Word Address) {
  dl_find_object Found;
  return isOwn(Address) ||
         (askLoader(Address, Found) && cameWithProgram(Found.dlfo_link_map));
}

bool findModule(Word Pc, Elf &Image, Identity &Id) {
  Id = {};
  if (isOwn(Pc)) {
    Image = Own;
    return true;
  }
  dl_find_object Found;
  if (!askLoader(Pc, Found))
    return false;
  // For a program with gaps, glibc gives the start of the segment.
  Word Start = pageOf(addressOf(Found.dlfo_map_start));
  bool IsProgram = Found.dlfo_link_map == Program;
  if (!open(Image, IsProgram ? ProgramStart : Start) || !Image.holds(Pc))
    return false;
  if (IsProgram || cameWithProgram(Found.dlfo_link_map))
    return true;
  Bytes BuildId = Image.buildId();
  Word Offset = BuildId.Begin - Start;
  if (BuildId.size() < IdBytes || Offset > PageBytes - 2 * IdBytes)
    return false;
  Id = {saltOf(Found, Offset), static_cast<uint16_t>(Offset)};
  return true;
}

/// Whatever library is there now, its first page can be read.
bool IdentityCheck::holds(Word Pc, Identity Id) {
  if (knows(Id))
    return true;
  dl_find_object Found;
  if (!askLoader(Pc, Found) || saltOf(Found, Id.IdOffset) != Id.Salt)
    return false;
  Salt = Id.Salt;
  return true;
}

} // namespace fpchain::throwing
