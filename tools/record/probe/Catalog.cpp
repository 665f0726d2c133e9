#include "record/probe/Catalog.h"

#include "process/LiveMemory.h"
#include "record/Console.h"
#include "record/probe/Startup.h"

#include <algorithm>

namespace fpchain::record {

static std::string fileName(const std::string &Path) {
  return Path.substr(Path.rfind('/') + 1);
}

std::optional<Place> Place::at(Word Address, const AddressSpace &Space) {
  const Region *R = Space.find(Address);
  if (!R || !R->File)
    return std::nullopt;
  Place P;
  P.Address = Address;
  P.File = R->File;
  P.Inode = R->Inode;
  P.Offset = R->Offset + (Address - R->Start);
  return P.Offset < P.File->bytes().size() ? std::optional(P) : std::nullopt;
}

Catalog::Catalog(const Settings &Asked) : Asked(Asked) {
  constexpr size_t MaxNames = 1000;
  if (Asked.At.size() > MaxNames)
    throw Failure("--at may be given at most 1000 times");
  std::set<std::string> Seen;
  for (const std::string &Text : Asked.At)
    if (FunctionName Name(Text, Asked.Debug); Seen.insert(Name.text()).second)
      Names.push_back(Name);
}

std::vector<FunctionSymbol> Catalog::functionsOf(const Module &M) const {
  const formats::Elf &Image = M.File->image();
  std::vector<FunctionSymbol> All;
  forEachSymbol(Image, [&](const formats::Symbol &S) {
    // Assembly often leaves out the type.
    bool IsLabel = S.Type == STT_NOTYPE && S.Binding != STB_LOCAL;
    if (S.SectionIndex != SHN_UNDEF && S.SectionIndex != SHN_ABS &&
        (S.Type == STT_FUNC || S.Type == STT_GNU_IFUNC || IsLabel))
      All.push_back({S.Name, S.Value, S.Type == STT_GNU_IFUNC, S.Size});
  });
  if (Asked.Debug && !Image.findSection(".symtab").Type)
    Asked.Debug->AddSymbols(M.File->path(), All);
  return All;
}

static std::optional<uint64_t> codeOffset(const ObjectFile &File,
                                          uint64_t Address) {
  for (unsigned I = 0; I < File.image().segmentCount(); ++I) {
    formats::Segment S = File.image().segment(I);
    uint64_t Offset = S.Offset + (Address - S.Address);
    if (S.Type == PT_LOAD && S.Flags & PF_X &&
        Address - S.Address < S.FileBytes && Offset < File.bytes().size())
      return Offset;
  }
  return std::nullopt;
}

/// The address that each call passes once, or else the function's own.
uint64_t Catalog::entryOf(const ObjectFile &File, const FunctionSymbol &S,
                          const FunctionName &Name) {
  const Isa *Set = isaOf(abiOfMachine(File.image().machine()));
  std::optional<uint64_t> Offset = codeOffset(File, S.Address);
  if (!Set || !Offset || S.IsIfunc)
    return S.Address;
  std::string_view Code = File.bytes().substr(*Offset, S.Size);
  if (size_t Bytes = Set->GoCheckBytes(Code);
      Bytes && File.image().findSection(".go.buildinfo").Type)
    return S.Address + Bytes;
  if (Set->JumpsToStart(Code))
    warnOnce(Name.text() + " jumps back to its first instruction; each such "
                           "jump counts as a call");
  return S.Address;
}

const Catalog::Module &Catalog::scan(const ObjectFile::Pointer &File,
                                     const std::string &Path) {
  std::string Version(File->buildId());
  if (Version.empty())
    Version = std::to_string(uintptr_t(File.get()));
  auto [Entry, IsNew] = Modules.try_emplace(
      Path + '\0' + Version + std::to_string(File->bytes().size()));
  Module &M = Entry->second;
  if (!IsNew)
    return M;
  M.File = File;
  M.Path = Path;
  auto Add = [&](uint64_t Address) -> Place * {
    std::optional<uint64_t> Offset = codeOffset(*File, Address);
    if (!Offset)
      return nullptr;
    Place &P = M.Found[Address];
    P.Address = Address;
    P.File = File;
    P.Offset = *Offset;
    return &P;
  };
  if (Word Hook = File->image().findSymbol("_dl_debug_state"))
    if (Place *P = Add(Hook)) {
      constexpr Word StateOffset = 24;
      P->IsLoaderHook = true;
      if (Word Debug = File->image().findSymbol("_r_debug"))
        P->LoaderState = Debug + StateOffset;
    }

  std::vector<FunctionSymbol> Symbols;
  for (unsigned I = 0; I < Names.size(); ++I) {
    if (!Names[I].mayBeIn(Path))
      continue;
    if (Symbols.empty())
      Symbols = functionsOf(M);
    std::set<uint64_t> Matched;
    for (const FunctionSymbol &S : Symbols)
      if (Place *P = Names[I].matches(S.Name) ? Add(entryOf(*File, S, Names[I]))
                                              : nullptr) {
        std::optional<unsigned> &Role = S.IsIfunc ? P->Resolves : P->Function;
        noteSameCode(I, Role);
        Role = Role.value_or(I);
        Matched.insert(S.Address);
      }
    for (const FunctionSymbol &S : Symbols)
      if (Matched.count(S.Address))
        M.Aliases[I].insert(S.Name.substr(0, S.Name.find('@')));
  }
  return M;
}

void Catalog::addPlaces(const Region &R, Places &To) {
  // The vDSO's functions are called by libc's of the same names.
  if (!R.File || !R.Inode)
    return;
  for (auto [Linked, P] : scan(R.File, withoutDeletedMark(R.Path)).Found) {
    P.Address = R.Start + (P.Offset - R.Offset);
    P.File = R.File;
    P.Inode = R.Inode;
    if (P.LoaderState)
      P.LoaderState += P.Address - Linked;
    if (P.isIn(R))
      To.emplace(P.Address, P);
  }
}

/// Whether a slot that holds this address has yet to be bound.
static bool isInPlt(const formats::Elf &Image, Word Address) {
  for (const char *Name : {".plt", ".iplt"})
    if (formats::Section S = Image.findSection(Name);
        Address - Image.bias() - S.Address < S.Size)
      return true;
  return false;
}

std::set<Word> Catalog::chosenBy(const Place &Resolver,
                                 const AddressSpace &Space, pid_t Tid) {
  const Isa &Set = *isaOf(&Space.abi());
  const FunctionName &Name = Names[*Resolver.Resolves];
  std::set<Word> Chosen;
  for (const auto &[Start, R] : Space.regions()) {
    formats::Elf Image = R.File ? R.File->image() : formats::Elf();
    if (!R.File || !Image.placeAt(R.Start, R.Offset))
      continue;
    for (unsigned I = 0; I < Image.sectionCount(); ++I) {
      formats::Section S = Image.section(I);
      if (S.Type != SHT_RELA || !(S.Flags & SHF_ALLOC))
        continue;
      formats::Symbols Table = Image.symbols(Image.section(S.Link));
      std::string_view Rest = textOf(Image.contents(S));
      for (Elf64_Rela E; Rest.size() >= sizeof E;
           Rest.remove_prefix(sizeof E)) {
        memcpy(&E, Rest.data(), sizeof E);
        uint32_t Type = ELF64_R_TYPE(E.r_info), Index = ELF64_R_SYM(E.r_info);
        bool IsOurs = Type == Set.IRelative
                          ? Image.bias() + E.r_addend == Resolver.Address
                          : (Type == Set.JumpSlot || Type == Set.GlobalData) &&
                                Index < Table.size() &&
                                Name.matches(Table[Index].Name);
        Word Value = 0;
        if (IsOurs)
          readMemory(Tid, Image.bias() + E.r_offset, &Value, sizeof Value);
        // A name may have been bound to another library's function.
        const Region *In = Space.find(Value);
        if (In && !isInPlt(Image, Value) &&
            (Type == Set.IRelative || In->Inode == Resolver.Inode ||
             !In->Inode))
          Chosen.insert(Value);
      }
    }
  }
  if (Chosen.empty())
    warnOnce(Name.text() + " is an ifunc that no library has bound yet; calls "
                           "through a pointer that dlsym gave earlier are not "
                           "counted");
  return Chosen;
}

bool Catalog::isFound(unsigned Function) const {
  return std::any_of(Modules.begin(), Modules.end(), [&](const auto &Entry) {
    return Entry.second.Aliases.count(Function);
  });
}

bool Catalog::hasLibraryOf(const FunctionName &Name) const {
  return std::any_of(Modules.begin(), Modules.end(), [&](const auto &Entry) {
    return Name.mayBeIn(Entry.second.Path);
  });
}

/// Nearest first. With a library's name, the function may be in another.
std::vector<FunctionName::Neighbour>
Catalog::neighbours(const FunctionName &Name) const {
  constexpr size_t MaxOffered = 5;
  std::set<std::pair<unsigned, std::string>> All;
  for (const auto &[Key, M] : Modules)
    for (const FunctionSymbol &S : functionsOf(M))
      if (auto Near = Name.compare(S.Name))
        All.emplace(Near->Distance, Name.library().empty()
                                        ? Near->Name
                                        : fileName(M.Path) + ":" + Near->Name);
  std::vector<FunctionName::Neighbour> Nearest;
  for (const auto &[Distance, Text] : All)
    if (Nearest.size() < MaxOffered)
      Nearest.push_back({Distance, Text});
  return Nearest;
}

std::string Catalog::whyUnknown(const FunctionName &Name) const {
  std::string Text = "no function '" + Name.text() + "'";
  if (!Name.library().empty() && !hasLibraryOf(Name))
    Text += ", for " + Name.library() + " is not loaded";
  for (const auto &[Key, M] : Modules)
    // The system's libraries have much debug information, and are the least
    // likely to be meant.
    if (Asked.Debug && Name.mayBeIn(M.Path) &&
        M.File->image().findSection(".symtab").Type &&
        !Asked.Debug->FindInliners(M.File->path(), Name, {}).empty())
      return Text + ": it is inlined wherever " + fileName(M.Path) +
             " calls it; mark it noinline";
  std::string Offers;
  for (const FunctionName::Neighbour &Near : neighbours(Name))
    Offers += (Offers.empty() ? "" : ", ") + Near.Name;
  return Text + (Offers.empty() ? "; a stripped file has only its exports"
                                : "; did you mean " + Offers + "?");
}

std::string Catalog::describe(const Place &At) const {
  std::optional<unsigned> Index = At.Function ? At.Function : At.Resolves;
  return Index ? Names[*Index].text() : "the loader";
}

void Catalog::checkProgram(ProbeKind Kind) {
  Startup Start(Asked);
  const Isa *Set =
      isaOf(Start.Files.empty()
                ? &hostAbi()
                : abiOfMachine(Start.Files[0].first->image().machine()));
  if (!Set || Set != isaOf(&hostAbi()) ||
      (!Start.Files.empty() && !Start.Files[0].first->image().is64()))
    throw Failure("--at is not supported for this program's architecture; it "
                  "needs a native x86-64 or AArch64 program");
  constexpr size_t Breakpoints = 4;
  size_t Count = 0;
  for (const auto &[File, Path] : Start.Files)
    for (const auto &[Linked, P] : scan(File, Path).Found) {
      if (std::string Why = Set->WhyUnmovable(P.code());
          Kind == ProbeKind::Ptrace && !Why.empty())
        throw Failure("cannot probe " + describe(P) + " with ptrace: its " +
                      "first instruction " + Why + ", and cannot be moved");
      Count += !P.IsLoaderHook;
    }
  if (Asked.Probe == ProbeKind::Breakpoint && Count > Breakpoints)
    throw Failure("these names are " + std::to_string(Count) +
                  " functions, and a thread has 4 hardware breakpoints; use "
                  "--probe=auto");

  for (unsigned I = 0; I < Names.size(); ++I) {
    if (isFound(I))
      continue;
    const FunctionName &Name = Names[I];
    bool MayCome = !hasLibraryOf(Name);
    if (Name.library().empty() && Asked.Pid) {
      // Nobody is served by a wait that a slip of the hand makes endless.
      std::vector<FunctionName::Neighbour> Near = neighbours(Name);
      MayCome = Start.MayLoad &&
                (Near.empty() || Near[0].Distance > FunctionName::Typo);
    } else if (Name.library().empty()) {
      MayCome = Start.MayLoad || Start.MayExec;
    }
    if (!MayCome)
      throw Failure(whyUnknown(Name) +
                    (Name.library().empty() && Start.MayLoad
                         ? " For one that loads later, write LIBRARY:NAME"
                         : ""));
    say(Name.text() + " is not loaded yet; waiting for it");
  }
}

void Catalog::warnOnce(const std::string &Text) {
  if (Warnings.insert(Text).second)
    warn(Text);
}

void Catalog::noteSameCode(unsigned Function, std::optional<unsigned> Counted) {
  if (Counted && *Counted != Function)
    warnOnce(Names[Function].text() + " is also " + Names[*Counted].text() +
             ", under which its calls are counted");
}

void Catalog::noteMissed(const Place &At, const std::string &Why) {
  HasMissed = true;
  warnOnce("cannot probe " + describe(At) + ": " + Why);
}

std::string Catalog::verdict() {
  for (const auto &[Key, M] : Modules)
    for (const auto &[I, Aliases] : M.Aliases) {
      std::string Callers;
      if (Asked.Debug)
        for (const std::string &Caller :
             Asked.Debug->FindInliners(M.File->path(), Names[I], Aliases))
          Callers += (Callers.empty() ? "" : ", ") + Caller;
      if (!Callers.empty())
        warnOnce(Names[I].text() + " is also inlined in " + Callers +
                 "; those calls are not counted");
    }
  for (unsigned I = 0; I < Names.size(); ++I)
    if (!isFound(I))
      return whyUnknown(Names[I]);
  return HasMissed ? "some calls were not counted; see the warnings" : "";
}

} // namespace fpchain::record
