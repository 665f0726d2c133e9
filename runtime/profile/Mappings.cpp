#include "Mappings.h"

#include "Output.h"
#include "Writer.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

// glibc has it from 2.35. musl does not, and never unloads a library.
#pragma weak _dl_find_object

extern "C" [[gnu::weak]] void __cxa_rethrow();

namespace fpchain::profile {
namespace {

/// The signatures of loaded objects that the file describes: a hash set that is
/// emptied whenever a mapping goes away.
constexpr size_t AnnouncedSlots = 4096, MaxProbes = 16;
std::atomic<uint32_t> Announced[AnnouncedSlots];

std::atomic<uint32_t> Asked, Answered;

struct Span {
  void *Begin, *End;

  bool holds(void *Pc) const { return Pc >= Begin && Pc < End; }
};

/// The program and the C and C++ libraries hold most frames, and stay loaded.
constexpr size_t PermanentObjects = 3;
Span Permanent[PermanentObjects];

bool isPermanent(void *Pc) {
  for (const Span &Object : Permanent)
    if (Object.holds(Pc))
      return true;
  return false;
}

/// The slot that has the signature, or else one for it.
std::atomic<uint32_t> &slotFor(uint32_t Signature) {
  for (size_t I = 0; I != MaxProbes; ++I) {
    auto &Slot = Announced[(Signature + I) % AnnouncedSlots];
    if (uint32_t Found = Slot; !Found || Found == Signature)
      return Slot;
  }
  return Announced[Signature % AnnouncedSlots];
}

void forgetAnnounced() {
  for (auto &Slot : Announced)
    if (Slot)
      Slot = 0;
}

/// Tells an object from an earlier one at its address, even from another build
/// with the same name: the build id is among the first bytes.
uint32_t signatureOf(const dl_find_object &Object) {
  const auto *Start = static_cast<const uint64_t *>(Object.dlfo_map_start);
  uint64_t Hash = mix(reinterpret_cast<uintptr_t>(Start),
                      reinterpret_cast<uintptr_t>(Object.dlfo_map_end));
  if (const char *Name = Object.dlfo_link_map->l_name; Name && *Name) {
    Hash = mixText(Hash, Name);
    for (size_t I = 0; I != 1024 / sizeof *Start; ++I)
      Hash = mix(Hash, Start[I]);
  }
  return uint32_t(Hash) ? uint32_t(Hash) : 1;
}

template <class Visitor>
void forEachObject(void *const *Pcs, size_t Count, Visitor Visit) {
  // A stack often alternates between two objects.
  Span Last = {}, BeforeLast = {};
  for (size_t I = 0; I != Count; ++I) {
    void *Pc = Pcs[I];
    dl_find_object Object;
    if (isPermanent(Pc) || Last.holds(Pc) || BeforeLast.holds(Pc) ||
        _dl_find_object(Pc, &Object))
      continue;
    BeforeLast = Last;
    Last = {Object.dlfo_map_start, Object.dlfo_map_end};
    Visit(signatureOf(Object));
  }
}

/// An executable mapping that the file describes.
struct Range {
  uintptr_t Start, End;
  uint64_t File;  // a hash, or 0 for anonymous memory
  uint64_t Build; // a hash of its name and build id
};

/// Sorted by address.
struct Ranges {
  static constexpr size_t Capacity = 16384;
  size_t Count;
  Range At[Capacity];

  /// The first that ends above the address, or null.
  const Range *above(uintptr_t Address) const {
    size_t Low = 0;
    for (size_t High = Count; Low != High;) {
      size_t Middle = (Low + High) / 2;
      if (At[Middle].End > Address)
        High = Middle;
      else
        Low = Middle + 1;
    }
    return Low == Count ? nullptr : &At[Low];
  }

  void append(const Range &R) {
    if (Count != Capacity && (!Count || At[Count - 1].End <= R.Start))
      At[Count++] = R;
  }
};

Ranges Tables[2];
int Current;

/// A lookup that finds nothing makes the next one wait longer.
unsigned LookupDelay, LookupCountdown;

/// Parses a line of /proc/self/maps. False unless the mapping is executable.
bool parse(const char *Line, Range &R, Mapping &M) {
  M.Start = R.Start = consumeNumber(Line, 16);
  if (!consume(Line, "-"))
    return false;
  M.End = R.End = consumeNumber(Line, 16);
  if (!consume(Line, " ") || !Line[0] || !Line[1] || Line[2] != 'x')
    return false;
  skipField(Line);
  M.Offset = consumeNumber(Line, 16);
  skipField(Line);
  uint64_t Inode = consumeNumber(Line);
  skipBlanks(Line);
  M.Name = Line;
  __builtin_memset_inline(&M.Id, 0, sizeof M.Id);
  bool Anonymous = !*Line || consume(Line, "[anon:");
  if (Anonymous) {
    M.Name = "//anon";
    M.Offset = M.Start;
  }
  // The name is left out, because it changes when the file is deleted.
  R.File = Anonymous ? 0 : mix(Inode, M.Offset) | 1;
  R.Build = 0;
  return true;
}

/// Fills in the build id. Returns 0 if the file cannot be opened.
uint64_t identifyBuild(Mapping &M) {
  if (sameBytes(M.Name, "[vdso]", sizeof "[vdso]"))
    readBuildId(MemoryImage{M.Start, M.End - M.Start}, M.Id);
  // Opening a device can have effects.
  const char *Rest = M.Name;
  if (*Rest != '/' || (consume(Rest, "/dev/") && !consume(Rest, "shm/")))
    return 0;
  int Fd = openFile(M.Name, O_RDONLY | O_NONBLOCK);
  if (Fd < 0)
    return 0;
  readBuildId(FileImage{Fd}, M.Id);
  sys(SYS_close, Fd);
  uint64_t Hash = mixText(0, M.Name);
  for (uint8_t Byte : M.Id.Bytes)
    Hash = mix(Hash, Byte);
  return Hash | 1;
}

enum class Scan {
  Everything,
  /// Samples in a library that has since been unloaded may be in the queue, so
  /// what the file says of libraries must stand.
  GapsOnly
};

/// Returns how many mappings it wrote, or -1 if the file lists none.
int rescan(const char *File, Scan Kind) {
  const Ranges &Old = Tables[Current];
  Ranges &New = Tables[!Current];
  New.Count = 0;
  size_t Next = 0; // the first of Old that is neither kept nor dropped yet
  bool Changed = false;
  auto PassOldBelow = [&](uintptr_t Address) {
    for (; Next != Old.Count && Old.At[Next].End <= Address; ++Next)
      if (Kind == Scan::GapsOnly)
        New.append(Old.At[Next]);
      else
        Changed |= Old.At[Next].File != 0;
  };

  int Written = -1;
  Lines Maps(File);
  while (const char *Line = Maps.next()) {
    Range R;
    Mapping M;
    if (!parse(Line, R, M))
      continue;
    Written += Written < 0;
    PassOldBelow(R.Start);
    size_t Last = Next;
    bool OverLibrary = false;
    for (; Last != Old.Count && Old.At[Last].Start < R.End; ++Last)
      OverLibrary |= Old.At[Last].File != 0;
    if (OverLibrary && Kind == Scan::GapsOnly)
      continue;
    const Range &Was = Old.At[Next];
    bool Same = Last == Next + 1 && Was.Start == R.Start && Was.End == R.End &&
                Was.File == R.File;
    Next = Last;
    // A library may have been rewritten in place, or its inode reused. One that
    // was deleted has no build id to read, and is taken to be as it was.
    if (R.File)
      R.Build = identifyBuild(M);
    if (Same && !R.Build)
      R.Build = Was.Build;
    Same = Same && R.Build == Was.Build;
    New.append(R);
    if (!Same) {
      Changed |= OverLibrary;
      writeMapping(M);
      ++Written;
    }
  }
  if (Written < 0)
    return Written;
  PassOldBelow(UINTPTR_MAX);
  Current = !Current;
  if (Changed)
    forgetAnnounced();
  return Written;
}

int rescan(Scan Kind) {
  // The first is empty once the main thread has exited, but it is the only one
  // that qemu-user translates.
  int Written = rescan("/proc/self/maps", Kind);
  return Written >= 0 ? Written : rescan("/proc/thread-self/maps", Kind);
}

bool knowsAll(Sample &S) {
  const Range *R = nullptr;
  for (size_t I = 0; I != S.Depth; ++I) {
    uintptr_t Pc = S.pcs()[I] - (I != 0);
    if (!R || Pc < R->Start || Pc >= R->End)
      R = Tables[Current].above(Pc);
    if (!R || Pc < R->Start)
      return false;
  }
  return true;
}

} // namespace

void notePermanentObjects() {
  // The loader keeps whatever this object's symbols are bound to.
  void *Inside[] = {reinterpret_cast<void *>(getauxval(AT_ENTRY)),
                    reinterpret_cast<void *>(&getauxval),
                    reinterpret_cast<void *>(&__cxa_rethrow)};
  dl_find_object Object;
  for (size_t I = 0; _dl_find_object && I != PermanentObjects; ++I)
    if (!_dl_find_object(Inside[I], &Object))
      Permanent[I] = {Object.dlfo_map_start, Object.dlfo_map_end};
}

bool announceObjects(void *const *Pcs, size_t Count) {
  if (!_dl_find_object)
    return false;
  bool AllKnown = true;
  forEachObject(Pcs, Count, [&](uint32_t Signature) {
    AllKnown &= slotFor(Signature) == Signature;
  });
  if (AllKnown)
    return false;

  uint32_t Ticket = ++Asked;
  wakeWriter();
  // The writer may be held up by a slow disk or a debugger.
  Nanoseconds Deadline = readClock(CLOCK_MONOTONIC) + 100 * Millisecond;
  for (;;) {
    uint32_t Seen = Answered;
    if (int32_t(Seen - Ticket) >= 0 || readClock(CLOCK_MONOTONIC) > Deadline)
      break;
    waitWhileEqual(Answered, Seen, 25 * Millisecond);
  }
  forEachObject(Pcs, Count,
                [](uint32_t Signature) { slotFor(Signature) = Signature; });
  return true;
}

uint32_t currentMappingsTicket() { return Asked; }
bool isAnswered(uint32_t Ticket) { return Answered == Ticket; }

void answer(uint32_t Ticket) {
  Answered = Ticket;
  wakeAll(Answered);
}

void writeMappings() { rescan(Scan::Everything); }

void writeMappingsFor(Sample &S) {
  if (LookupCountdown || knowsAll(S))
    return;
  if (rescan(Scan::GapsOnly) > 0) {
    LookupDelay = 0;
    return;
  }
  LookupDelay += LookupDelay < 8;
  LookupCountdown = LookupDelay;
}

void allowMappingsLookup() { LookupCountdown -= LookupCountdown != 0; }

void forgetMappings() {
  Tables[Current].Count = 0;
  LookupDelay = LookupCountdown = 0;
  forgetAnnounced();
}

} // namespace fpchain::profile
