#include "record/probe/Image.h"

namespace fpchain::record {

Image::Image(ProbeContext &Shared, pid_t Tid)
    : Patches(Tid, Shared.Set), Shared(Shared) {
  if (Shared.Kind != ProbeKind::Ptrace)
    Listed = repairStop(Tid);
}

const AddressSpace &Image::spaceOf(pid_t Tid) const {
  return Shared.S.Targets.ownerOf(Tid)->Space;
}

void Image::inherit(const Image &Parent, pid_t Tid) {
  std::string Why = Patches.inherit(Parent.Patches, Tid, spaceOf(Tid));
  IsUnreachable = !Why.empty();
  for (const auto &[Address, At] : Parent.Known)
    if (IsUnreachable && At.Function)
      Shared.Functions.noteMissed(At, Why);
    else if (!IsUnreachable)
      add(At);
  if (Shared.IsEnding)
    Patches.removeAll();
}

void Image::adopt(pid_t Tid) {
  IsOrphan = true;
  update(Tid, /*HasRun=*/true);
  IsOrphan = false;
  if (Shared.IsEnding)
    Patches.removeAll();
}

void Image::unwatch(Word Address) {
  Watched.erase(Address);
  for (auto &[Tid, All] : Watches)
    All.erase(Address);
}

void Image::watch(const Place &At, pid_t Tid) {
  Watches[Tid].try_emplace(At.Address, Shared.Kind, At, Tid, Shared.Recorded);
}

void Image::addThread(pid_t Tid) {
  Watches[Tid];
  for (Word Address : Watched)
    try {
      watch(Known.at(Address), Tid);
    } catch (const Failure &Why) {
      Shared.Functions.noteMissed(
          Known.at(Address), std::string("in some threads, ") + Why.what());
    }
}

void Image::add(const Place &At) {
  if (!Known.emplace(At.Address, At).second || Patches.has(At.Address))
    return;
  bool WantsEvent =
      Shared.Kind != ProbeKind::Ptrace && !At.Resolves && !At.IsLoaderHook;
  // A uprobe's trap is the kernel's to remove.
  bool MayBeOurs =
      IsOrphan && !(WantsEvent && Shared.Kind == ProbeKind::Uprobe);
  if ((MayBeOurs && Patches.adopt(At)) || Shared.IsEnding)
    return;
  if (WantsEvent)
    try {
      for (auto &[Tid, All] : Watches) {
        for (auto &[Address, W] : All)
          W.slowDown();
        watch(At, Tid);
      }
      Watched.insert(At.Address);
      return;
    } catch (const Failure &Why) {
      unwatch(At.Address);
      if (Shared.S.Asked.Probe != ProbeKind::Auto)
        return Shared.Functions.noteMissed(At, Why.what());
      Shared.S.remark("ptrace where there was no event");
    }
  if (std::string Why = Patches.set(At); !Why.empty())
    Shared.Functions.noteMissed(At, Why);
}

void Image::addChosen(pid_t Tid, Word Address, unsigned Function) {
  if (std::optional<Place> At = Place::at(Address, spaceOf(Tid))) {
    At->Function = Function;
    add(*At);
    Shared.Functions.noteSameCode(Function, placeAt(Address)->Function);
  }
}

void Image::review(pid_t Tid) {
  // Their stacks may hold code that is gone.
  catchUp();
  Shared.S.Targets.remap(Tid);
  const AddressSpace &Space = spaceOf(Tid);
  for (auto Entry = Known.begin(); Entry != Known.end();) {
    const auto &[Address, At] = *Entry;
    const Region *R = Space.find(Address);
    bool IsInFile = R && At.isIn(*R);
    if (!IsInFile && !Patches.holdsCode(At)) {
      Patches.forget(Address);
      unwatch(Address);
      Entry = Known.erase(Entry);
      continue;
    }
    // Some programs copy their code to huge pages, with any traps. The kernel
    // knows a uprobe only in its file.
    if (R && !IsInFile && Shared.Kind == ProbeKind::Uprobe &&
        Watched.count(Address)) {
      unwatch(Address);
      if (!Patches.adopt(At))
        Shared.Functions.noteMissed(At, "the program has replaced its code");
    }
    ++Entry;
  }
}

void Image::update(pid_t Tid, bool HasRun) {
  if (IsUnreachable)
    return;
  review(Tid);
  const AddressSpace &Space = spaceOf(Tid);
  Places Present;
  for (const auto &[Start, R] : Space.regions())
    Shared.Functions.addPlaces(R, Present);
  for (const auto &[Address, At] : Present) {
    add(At);
    if (HasRun && At.Resolves)
      for (Word Chosen : Shared.Functions.chosenBy(At, Space, Tid))
        addChosen(Tid, Chosen, *At.Resolves);
  }
}

const Place *Image::placeAt(Word Address) const {
  auto Found = Known.find(Address);
  return Found == Known.end() ? nullptr : &Found->second;
}

void Image::serveWatches(pid_t Tid, const StoppedThread &Thread, int Sender) {
  for (auto &[Address, W] : Watches[Tid])
    W.serve(Thread, Sender);
}

void Image::catchUp() {
  for (auto &[Tid, All] : Watches)
    for (auto &[Address, W] : All)
      W.catchUp();
}

void Image::removeProbes() {
  Patches.removeAll();
  Watched.clear();
  for (auto &[Thread, All] : Watches)
    All.clear();
}

} // namespace fpchain::record
