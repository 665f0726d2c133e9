#include "Objects.h"

#include "Writer.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#pragma weak _dl_find_object

extern "C" [[gnu::weak]] void __cxa_rethrow();

namespace fpchain::profile {
namespace {

using formats::addressOf;
using formats::Span;

/// The signatures of loaded objects that the file describes: a hash set that is
/// emptied whenever a mapping goes away.
constexpr size_t AnnouncedSlots = 4096, MaxProbes = 16;
std::atomic<uint32_t> Announced[AnnouncedSlots];

std::atomic<uint32_t> Asked, Answered;

uintptr_t PageBytes;

constexpr size_t MaxPermanent = 8;
LoadedCode Permanent[MaxPermanent];
size_t PermanentCount;

bool isPermanent(uintptr_t Pc) {
  for (size_t I = 0; I != PermanentCount; ++I)
    if (Pc >= Permanent[I].Start && Pc < Permanent[I].End)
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

/// Tells an object from an earlier one at its address, even from another build
/// with the same name: the build id is among the first bytes.
uint32_t signatureOf(const dl_find_object &Object) {
  const auto *Start = static_cast<const uint64_t *>(Object.dlfo_map_start);
  uint64_t Hash = mix(addressOf(Start), addressOf(Object.dlfo_map_end));
  Hash = mixText(Hash, Object.dlfo_link_map->l_name);
  for (size_t I = 0; I != 1024 / sizeof *Start; ++I)
    Hash = mix(Hash, Start[I]);
  return uint32_t(Hash) ? uint32_t(Hash) : 1;
}

/// Returns false unless the segment is code.
bool describe(const formats::Elf &Image, unsigned Index, uintptr_t FirstPage,
              LoadedCode &Code) {
  formats::Segment S = Image.segment(Index);
  if (S.Type != PT_LOAD || !(S.Flags & PF_X) || !S.FileBytes)
    return false;
  uintptr_t Start = Image.bias() + S.Address;
  Code.Start = Start & -PageBytes;
  Code.End = (Start + S.FileBytes + PageBytes - 1) & -PageBytes;
  Code.Offset = S.Offset & -PageBytes;
  Code.FirstPage = FirstPage;
  copyBuildId(Image, Code.Id);
  return true;
}

/// Returns false if the queue is full.
bool enqueue(const dl_find_object &Object) {
  uintptr_t FirstPage = addressOf(Object.dlfo_map_start);
  formats::Elf Image;
  if (!Image.openLoaded(FirstPage, isReadable, addressOf(Object.dlfo_map_end)))
    return true;
  LoadedCode Code;
  for (unsigned I = 0; I != Image.segmentCount(); ++I) {
    if (!describe(Image, I, FirstPage, Code))
      continue;
    Sample *S = Shared.Queue.reserve(sizeof Code / sizeof(uintptr_t));
    if (!S)
      return false;
    S->IsCode = true;
    S->IsName = false;
    copyBytes(S->pcs(), &Code, sizeof Code);
    Shared.Queue.commit(*S);
  }
  return true;
}

void awaitWriter() {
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
}

int notePermanent(dl_phdr_info *Object, size_t, void *) {
  formats::Elf Image;
  Image.openLoadedSegments(addressOf(Object->dlpi_phdr), Object->dlpi_phnum);
  Image.setBias(Object->dlpi_addr);
  // The loader keeps whatever this object's symbols are bound to.
  bool IsProgram = Image.holds(getauxval(AT_ENTRY));
  if (!IsProgram && !Image.holds(addressOf(&getauxval)) &&
      !Image.holds(addressOf(&__cxa_rethrow)))
    return 0;
  for (unsigned I = 0;
       I != Image.segmentCount() && PermanentCount != MaxPermanent; ++I)
    PermanentCount += describe(Image, I, IsProgram ? 0 : Image.bias(),
                               Permanent[PermanentCount]);
  return 0;
}

} // namespace

void copyBuildId(const formats::Elf &From, perfdata::BuildId &To) {
  formats::Bytes Id = From.buildId();
  zeroBytes(&To, sizeof To);
  To.Size = Id.size() < sizeof To.Bytes ? Id.size() : sizeof To.Bytes;
  copyBytes(To.Bytes, Id.data(), To.Size);
}

void notePermanentObjects() {
  PageBytes = getauxval(AT_PAGESZ);
  dl_iterate_phdr(notePermanent, nullptr);
}

const LoadedCode *permanentCode(size_t Index) {
  return Index < PermanentCount ? &Permanent[Index] : nullptr;
}

bool canAnnounceObjects() { return _dl_find_object; }

uintptr_t announceObjects(void *const *Pcs, size_t Count) {
  uintptr_t Outside = 0;
  bool Queued = false;
  // A stack often alternates between two objects.
  Span Last, BeforeLast;
  for (size_t I = 0; I != Count && canAnnounceObjects(); ++I) {
    uintptr_t Pc = addressOf(Pcs[I]);
    if (isPermanent(Pc) || Last.contains(Pc) || BeforeLast.contains(Pc) ||
        perfdata::isPythonAddress(Pc))
      continue;
    dl_find_object Object;
    if (_dl_find_object(Pcs[I], &Object)) {
      Outside = Outside ? Outside : Pc;
      continue;
    }
    BeforeLast = Last;
    Last = {addressOf(Object.dlfo_map_start), addressOf(Object.dlfo_map_end)};
    // The program has no name, and may be reported a segment at a time.
    if (const char *Name = Object.dlfo_link_map->l_name; !Name || !*Name)
      continue;
    uint32_t Signature = signatureOf(Object);
    if (slotFor(Signature) == Signature || !enqueue(Object))
      continue;
    slotFor(Signature) = Signature;
    Queued = true;
  }
  if (Queued)
    awaitWriter();
  return Outside;
}

uint32_t currentMappingsTicket() { return Asked; }
bool isAnswered(uint32_t Ticket) { return Answered == Ticket; }

void answer(uint32_t Ticket) {
  Answered = Ticket;
  wakeAll(Answered);
}

void forgetAnnounced() {
  for (auto &Slot : Announced)
    if (Slot)
      Slot = 0;
}

} // namespace fpchain::profile
