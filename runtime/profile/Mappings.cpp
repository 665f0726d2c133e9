#include "Mappings.h"

#include "Output.h"

#include <sys/stat.h>

namespace fpchain::profile {
namespace {

/// An executable mapping that the file describes.
struct Range {
  uintptr_t Start, End;
  uint32_t Identity; // a hash, or 0 for anonymous memory
  bool FromLoader;
};

/// Sorted by address, and grown as needed.
class Ranges {
public:
  void clear() { Count = 0; }

  /// The first that overlaps the addresses, or null.
  Range *find(uintptr_t Start, uintptr_t End) {
    size_t I = above(Start);
    return I != Count && At[I].Start < End ? &At[I] : nullptr;
  }

  bool overlapsFile(uintptr_t Start, uintptr_t End) const {
    for (size_t I = above(Start); I != Count && At[I].Start < End; ++I)
      if (At[I].Identity)
        return true;
    return false;
  }

  /// Removes those that overlap the addresses.
  void erase(uintptr_t Start, uintptr_t End) {
    size_t To = above(Start), From = To;
    for (; From != Count && At[From].Start < End; ++From)
      if (At[From].FromLoader)
        forgetAnnounced();
    if (From == To)
      return;
    while (From != Count)
      At[To++] = At[From++];
    Count = To;
  }

  void replace(const Range &R) {
    erase(R.Start, R.End);
    if (Count == Capacity && !grow())
      return;
    size_t Place = above(R.Start);
    for (size_t I = Count++; I != Place; --I)
      At[I] = At[I - 1];
    At[Place] = R;
  }

private:
  size_t above(uintptr_t Address) const {
    return formats::partitionPoint(
        Count, [&](size_t I) { return At[I].End <= Address; });
  }

  bool grow() {
    size_t More = 4 * Capacity + 128;
    char *Memory = mapMemory(More * sizeof(Range));
    if (!Memory)
      return false;
    copyBytes(Memory, At, Count * sizeof(Range));
    sys(SYS_munmap, At, Capacity * sizeof(Range));
    At = reinterpret_cast<Range *>(Memory);
    Capacity = More;
    return true;
  }

  Range *At;
  size_t Count, Capacity;
} Known;

/// A lookup that finds nothing makes the next one wait longer.
unsigned LookupDelay, LookupCountdown;

/// A line of /proc/self/maps.
struct MapsLine : Mapping {
  bool Executable;
  uint64_t Inode;

  bool parse(const char *Line) {
    Start = consumeNumber(Line, 16);
    if (!consume(Line, "-"))
      return false;
    End = consumeNumber(Line, 16);
    if (!consume(Line, " ") || !Line[0] || !Line[1])
      return false;
    Executable = Line[2] == 'x';
    skipField(Line);
    Offset = consumeNumber(Line, 16);
    skipField(Line);
    Inode = consumeNumber(Line);
    skipBlanks(Line);
    Name = Line;
    return true;
  }

  bool isAnonymous() const {
    const char *Rest = Name;
    return !*Rest || consume(Rest, "[anon:") || consume(Rest, "/anon_hugepage");
  }
};

template <class Visitor> void forEachMapping(Visitor Visit) {
  // The first is empty once the main thread has exited, but it is the only one
  // that qemu-user translates.
  static constexpr const char *Files[] = {"/proc/self/maps",
                                          "/proc/thread-self/maps"};
  for (const char *File : Files) {
    bool Any = false;
    Lines Maps(File);
    while (const char *Line = Maps.next())
      if (MapsLine M; M.parse(Line)) {
        Any = true;
        Visit(M);
      }
    if (Any)
      return;
  }
}

/// Reads the start of an image through /proc, where it cannot fault if another
/// thread unloads it.
bool readBuildIdInMemory(uintptr_t FirstPage, perfdata::BuildId &Id) {
  alignas(8) char Page[formats::PageBytes];
  int Fd = openFile("/proc/thread-self/mem");
  bool Read = readAt(Fd, FirstPage, Page, sizeof Page);
  sys(SYS_close, Fd);
  if (formats::Elf Image; Read && Image.openFile(Page, sizeof Page))
    copyBuildId(Image, Id);
  return Id.Size;
}

void readBuildIdInFile(const char *Name, perfdata::BuildId &Id) {
  // Opening a device can have effects.
  struct statx Status;
  if (*Name != '/' ||
      sys(SYS_statx, AT_FDCWD, Name, 0, STATX_TYPE | STATX_SIZE, &Status) ||
      !S_ISREG(Status.stx_mode))
    return;
  int Fd = openFile(Name);
  size_t Bytes = Status.stx_size;
  if (char *File = map(Bytes, PROT_READ, MAP_PRIVATE, Fd)) {
    if (formats::Elf Image; Image.openFile(File, Bytes))
      copyBuildId(Image, Id);
    sys(SYS_munmap, File, Bytes);
  }
  sys(SYS_close, Fd);
}

enum class Scan {
  /// Samples in a library that has since been unloaded may be in the queue, so
  /// what the file says of libraries must stand.
  GapsOnly,
  ReplacedFilesToo
};

/// Returns whether it wrote any mapping.
bool scan(Scan Kind) {
  bool Wrote = false;
  uint64_t FirstPage = 0, FirstPagesInode = 0;
  forEachMapping([&](MapsLine &M) {
    bool Anonymous = M.isAnonymous();
    if (!Anonymous && !M.Offset) {
      FirstPage = M.Start;
      FirstPagesInode = M.Inode;
    }
    if (!M.Executable)
      return;
    // The name is left out, because it changes when the file is deleted.
    Range R = {uintptr_t(M.Start), uintptr_t(M.End),
               Anonymous ? 0 : uint32_t(mix(M.Inode, M.Offset)) | 1, false};
    const Range *Was = Known.find(R.Start, R.End);
    if (Was &&
        (Was->FromLoader || (Was->Start == R.Start && Was->End == R.End &&
                             Was->Identity == R.Identity)))
      return;
    // Anonymous memory in a file's place is its code on huge pages.
    if ((Anonymous || Kind == Scan::GapsOnly) &&
        Known.overlapsFile(R.Start, R.End))
      return;
    zeroBytes(&M.Id, sizeof M.Id);
    if (Anonymous) {
      M.Name = "//anon";
      M.Offset = M.Start;
    } else if (FirstPagesInode != M.Inode ||
               !readBuildIdInMemory(FirstPage, M.Id)) {
      readBuildIdInFile(M.Name, M.Id);
    }
    Known.replace(R);
    writeMapping(M);
    Wrote = true;
  });
  return Wrote;
}

bool readLink(const char *Link, Path &Target) {
  char Buffer[PATH_MAX];
  long Length = sys(SYS_readlinkat, AT_FDCWD, Link, Buffer, sizeof Buffer - 1);
  Buffer[Length > 0 ? Length : 0] = 0;
  const char *Rest = Buffer;
  if (Length <= 0 || consume(Rest, "/anon_hugepage"))
    return false;
  Target << Buffer;
  return true;
}

/// Leaves Name empty if the code's file is not mapped at all.
void findName(const LoadedCode &Code, Path &Name) {
  // Unlike the list of mappings, this takes no longer with more libraries.
  Text<64> Link;
  (Link.clear() << "/proc/self/map_files/").appendHex(Code.Start) << '-';
  if (!Shared.Emulated && readLink(Link.appendHex(Code.End).str(), Name))
    return;
  forEachMapping([&](const MapsLine &M) {
    bool IsPart =
        M.Start == Code.FirstPage || (M.Start < Code.End && M.End > Code.Start);
    if (IsPart && !M.isAnonymous() && !Name.size())
      Name << M.Name;
  });
  if (!Name.size() && !Code.FirstPage)
    readLink("/proc/self/exe", Name);
}

bool knowsAll(Sample &S) {
  const Range *R = nullptr;
  for (size_t I = 0; I != S.Depth; ++I) {
    uintptr_t Pc = S.pcs()[I] - (I != 0);
    if (perfdata::isPythonAddress(Pc))
      continue;
    if (!R || Pc < R->Start || Pc >= R->End)
      R = Known.find(Pc, Pc + 1);
    if (!R)
      return false;
  }
  return true;
}

} // namespace

void beginMappings() {
  Known.clear();
  LookupDelay = LookupCountdown = 0;
  forgetAnnounced();
  for (size_t I = 0; const LoadedCode *Code = permanentCode(I); ++I)
    writeLoadedCode(*Code);
  scan(Scan::GapsOnly);
}

void writeLoadedCode(const LoadedCode &Code) {
  Path Name;
  findName(Code, Name.clear());
  if (!Name.size())
    Name << "//unknown";
  uint64_t Hash = mixText(Code.Offset, Name.str());
  for (uint8_t Byte : Code.Id.Bytes)
    Hash = mix(Hash, Byte);
  Range R = {Code.Start, Code.End, uint32_t(Hash) | 1, true};
  const Range *Was = Known.find(R.Start, R.End);
  if (Was && Was->Start == R.Start && Was->End == R.End &&
      Was->Identity == R.Identity)
    return;
  Known.replace(R);
  writeMapping({Code.Start, Code.End, Code.Offset, Name.str(), Code.Id});
}

void writeMappingsFor(Sample &S) {
  // Generated code has taken the place of a library.
  uintptr_t Outside = S.OutsideObjects;
  if (const Range *R = Outside ? Known.find(Outside, Outside + 1) : nullptr;
      R && R->FromLoader) {
    Mapping Gone = {R->Start, R->End, R->Start, "//anon", {}};
    Known.replace({R->Start, R->End, 0, false});
    writeMapping(Gone);
    scan(Scan::GapsOnly);
  }
  if (LookupCountdown || knowsAll(S))
    return;
  LookupDelay = scan(Scan::GapsOnly) ? 0 : LookupDelay + (LookupDelay < 8);
  LookupCountdown = LookupDelay;
}

void refreshMappings() {
  LookupCountdown -= LookupCountdown != 0;
  if (!canAnnounceObjects())
    scan(Scan::ReplacedFilesToo);
}

} // namespace fpchain::profile
