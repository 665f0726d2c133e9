#include "check/binary/CodeMap.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpchain::check {

/// The names that compilers give to the parts of a function that they split,
/// and linkers to instructions that they move to avoid a processor's erratum.
static bool namesFragment(StringRef Name) {
  return Name.ends_with(".cold") || Name.ends_with(".eh") ||
         Name.contains(".__part.") || Name.starts_with("__CortexA") ||
         Name.starts_with("e843419@") || Name.starts_with("__erratum_");
}

static Region makeRegion(Region::Extent Known, Range Code, uint64_t Pc) {
  Region R;
  static_cast<Range &>(R) = Code;
  R.Known = Known;
  R.Pc = Pc;
  return R;
}

static void sortByAddress(std::vector<Region> &Regions) {
  sort(Regions, [](const Region &A, const Region &B) { return A.Pc < B.Pc; });
}

CodeMap::CodeMap(const Image &Binary, const UnwindTables &Unwind)
    : Binary(Binary) {
  const Target &Arch = *Binary.Arch;
  std::vector<Region> Named, Described, Starts;
  auto Add = [&](std::vector<Region> &To, Region::Extent Known, Range Code) {
    To.push_back(makeRegion(Known, Code, Binary.pcAt(Code.Begin, Code.End)));
    To.back().HasGuessedMode = Arch.ModeBit && Binary.StartsThumb.empty();
  };
  auto AddStart = [&](uint64_t Pc) {
    if (uint64_t At = Arch.addressOf(Pc); Pc && Binary.isCode(At))
      Starts.push_back(makeRegion(Region::Open, {At, At}, Pc));
  };

  // A local label without a type may be anything, so it only lends its name.
  for (const Symbol &S : reverse(Binary.Symbols)) {
    uint64_t At = Arch.addressOf(S.Pc);
    if (!S.IsFunction && (!S.IsGlobal || findRange(Binary.DataInCode, At)))
      continue;
    uint64_t Pc = S.IsFunction ? S.Pc : Binary.pcAt(At, At + 16);
    if (S.Size)
      Named.push_back(makeRegion(Region::Sized, {At, At + S.Size}, Pc));
    else
      Starts.push_back(makeRegion(Region::Open, {At, At}, Pc));
  }
  addSized(std::move(Named));
  for (const UnwindEntry &Entry : Unwind.Dwarf)
    if (!regionAt(Entry.Code.Begin))
      Add(Described, Region::Sized, Entry.Code);
  addSized(std::move(Described));

  std::vector<Region> Listed;
  for (const Promise &Claim : Binary.Promises)
    if (Claim.Code.Begin < Claim.Code.End && !regionAt(Claim.Code.Begin) &&
        Claim.Code.End - Claim.Code.Begin <=
            Binary.bytesAt(Claim.Code.Begin).size())
      Add(Listed, Region::Sized, Claim.Code);
  if (!Listed.empty())
    addSized(std::move(Listed));

  AddStart(Binary.EntryPc);
  for (uint64_t Pc : Binary.Constructors)
    AddStart(Pc);
  addOpen(std::move(Starts));

  // These come last, as their instruction set may be a guess.
  std::vector<Region> Indexed;
  for (const UnwindEntry &Entry : Unwind.Indexed) {
    const Region *Old = regionAt(Entry.Code.Begin);
    if (!Entry.CannotUnwind &&
        (Old->Known == Region::Gap ||
         (Old->Known == Region::Open && Old->Begin != Entry.Code.Begin)))
      Add(Indexed, Region::Open, Entry.Code);
  }
  if (!Indexed.empty())
    addOpen(std::move(Indexed));

  for (Region &R : Regions) {
    const UnwindEntry *Entry = Unwind.entryAt(R.Begin);
    R.IsFragment = R.Known != Region::Gap &&
                   (namesFragment(R.Name) || (Entry && Entry->BeginsInFrame &&
                                              Entry->Code.Begin == R.Begin));
  }
}

const Region *CodeMap::regionAt(uint64_t Address) const {
  auto After = partition_point(
      Regions, [&](const Region &R) { return R.Begin <= Address; });
  return After != Regions.begin() && After[-1].contains(Address) ? &After[-1]
                                                                 : nullptr;
}

/// A region that begins within another is one more entry of it. One that runs
/// into a region from an earlier call yields to it.
void CodeMap::addSized(std::vector<Region> New) {
  sortByAddress(New);
  std::vector<Region> Added;
  for (Region &R : New) {
    auto Next = partition_point(
        Regions, [&](const Region &Old) { return Old.Begin <= R.Begin; });
    if (Next != Regions.end())
      R.End = std::min(R.End, Next->Begin);
    if (Added.empty() || !Added.back().contains(R.Begin)) {
      Added.push_back(std::move(R));
      continue;
    }
    Region &Outer = Added.back();
    Outer.End = std::max(Outer.End, R.End);
    if (R.Begin != Outer.Begin)
      Outer.OtherEntries.push_back(R.Pc);
  }
  append_range(Regions, Added);
  sortByAddress(Regions);
}

void CodeMap::addOpen(std::vector<Region> New) {
  std::vector<Region> Added;
  for (Region &R : New) {
    auto *Old = const_cast<Region *>(regionAt(R.Begin));
    if (Old && Old->Known != Region::Gap && Old->Begin == R.Begin) {
      Old->Pc = R.Pc;
      Old->HasGuessedMode = R.HasGuessedMode;
      Old->IsGuess &= R.IsGuess;
    } else if (Old && Old->Known == Region::Sized) {
      if (!is_contained(Old->OtherEntries, R.Pc))
        Old->OtherEntries.push_back(R.Pc);
    } else {
      Added.push_back(std::move(R));
    }
  }
  erase_if(Regions, [](const Region &R) { return R.Known == Region::Gap; });
  append_range(Regions, Added);
  sortByAddress(Regions);
  auto SameStart = [](auto &A, auto &B) { return A.Begin == B.Begin; };
  Regions.erase(unique(Regions, SameStart), Regions.end());
  fillGaps();
}

/// Also ends the open regions, and names them all.
void CodeMap::fillGaps() {
  std::vector<Region> All;
  All.reserve(2 * Regions.size());
  auto R = Regions.begin();
  for (const Section &S : Binary.Sections) {
    if (S.Holds != Section::Code)
      continue;
    for (uint64_t At = S.Address; At < S.end(); At = All.back().End) {
      auto NextStart = [&] {
        return R == Regions.end() ? S.end() : std::min(R->Begin, S.end());
      };
      if (NextStart() > At) {
        All.push_back(makeRegion(Region::Gap, {At, NextStart()}, At));
        continue;
      }
      Region &Next = All.emplace_back(std::move(*R++));
      if (Next.Known == Region::Open)
        Next.End = NextStart();
      const Symbol *Name = Next.Name.empty() ? Binary.symbolAt(At) : nullptr;
      if (Name && Binary.Arch->addressOf(Name->Pc) == At) {
        Next.Name = Name->Name;
        Next.IsGlobal = Name->IsGlobal;
      }
    }
  }
  Regions = std::move(All);
}

bool CodeMap::addFunctions(ArrayRef<uint64_t> Pcs, bool AreGuesses) {
  std::vector<Region> New;
  for (uint64_t Pc : Pcs) {
    uint64_t At = Binary.Arch->addressOf(Pc);
    const Region *Old = regionAt(At);
    if (!Old || is_contained(Old->OtherEntries, Pc))
      continue;
    if (Old->Begin == At && Old->Known != Region::Gap &&
        (AreGuesses || (!Old->IsGuess && !Old->HasGuessedMode)))
      continue;
    New.push_back(makeRegion(Region::Open, {At, At}, Pc));
    New.back().IsGuess = AreGuesses;
  }
  if (New.empty())
    return false;
  addOpen(std::move(New));
  return true;
}

} // namespace fpchain::check
