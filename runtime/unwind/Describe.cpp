// The sources of a rule, from the best to the last resort: a landmark, the
// chain, .eh_frame, EHABI, the code itself, and a guess.
#include "unwind/Describe.h"
#include "formats/EhFrame.h"
#include "formats/Ehabi.h"
#include "unwind/Chain.h"
#include "unwind/Guess.h"
#include "unwind/Install.h"
#include "unwind/Landmark.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind {

namespace {

/// Compilers do not say when an epilogue has popped a register. Its slot is
/// then below sp, where a signal frame overwrites it.
void forgetPoppedSlots(const Machine &M, FrameRules &Rules) {
  if (Rules.Cfa.How != Location::RegisterPlus || Rules.Cfa.Register != M.Sp)
    return;
  for (unsigned I = 0; I < M.Columns; ++I)
    if (Location &L = Rules.Columns[I];
        L.How == Location::AtCfaPlus &&
        int64_t(Rules.Cfa.Offset) + L.Offset < -M.RedZoneBytes)
      L = {};
}

/// The link register is right throughout longjmp: first its caller's address,
/// then its target's.
void ignoreJumpBuffer(const Machine &M, FrameRules &Rules) {
  Location Return = Rules.Columns[M.ReturnColumn];
  if (M.MangledReturnOffset && Return.How == Location::AtCfaPlus &&
      Return.Offset == M.MangledReturnOffset &&
      Rules.Cfa.Register == M.ArgumentRegister) {
    Rules.reset(Location::Unchanged);
    Rules.Cfa = {Location::RegisterPlus, M.Sp, 0};
  }
}

/// Whether the entry says that all of its function is as on entry.
bool isBlank(const Machine &M, const EhFrame &Table, const Fde &Entry,
             const FrameRules &Rules) {
  Span Own = Entry.Instructions;
  for (Cursor C(Table.table().slice(Own.Begin, Own.size())); !C.done();)
    if (C.byte()) // not DW_CFA_nop
      return false;
  Rule R = compress(M, Rules);
  return !R.fpSlot() && (R.kind() == Rule::FromSp || R.kind() == Rule::Leaf) &&
         R.offset() == guessEntry(M).offset();
}

/// Whether the function begins with a record or, for a return address, with any
/// frame. It overwrites \p Rules.
[[gnu::noinline]] bool makesFrame(const Machine &M, const Module &Mod, Site S,
                                  Span Function, FrameRules &Rules) {
  Scanner Path(M, Mod.readableCode().slice(Function.Begin, Function.size()),
               Rules);
  Word Entry = Function.Begin | (S.Pc & M.ModeBits);
  if (S.Exact)
    return Path.runToLink(Entry);
  Path.startPath(Entry, 0);
  return Path.runToCall() ? Path.Frame[M.Sp].Offset : Path.runToLink(Entry);
}

[[gnu::noinline]] Lookup readEhFrame(const Machine &M, const Module &Mod,
                                     Site S, FrameRules &Rules) {
  EhFrame Table(M, Mod.Image, Mod.EhFrameSection);
  Fde Entry;
  Word RowEnd;
  Lookup Result = Table.find(S.instruction(M), Entry);
  if (Result == Lookup::Found)
    Result = Table.run(Entry, S.instruction(M), Rules, RowEnd);
  // Assembly is often put between .cfi_startproc and .cfi_endproc, and no more.
  if (Result == Lookup::Found && isBlank(M, Table, Entry, Rules))
    Result = makesFrame(M, Mod, S, Entry.Code, Rules)
                 ? Lookup::Absent
                 : Table.run(Entry, S.instruction(M), Rules, RowEnd);
  if (Result == Lookup::Found && S.Exact) {
    forgetPoppedSlots(M, Rules);
    ignoreJumpBuffer(M, Rules);
  }
  return Result;
}

/// The kernel starts a program or its loader here, with no caller.
bool isNearEntry(const Machine &M, const Module &Mod, Site S) {
  constexpr Word StartCodeBytes = 128;
  Word Entry = Mod.Image.entry();
  return Entry && S.address(M) - (Entry & ~M.ModeBits) < StartCodeBytes;
}

/// Programs hide whole segments or huge pages. Asking at each frame would
/// double the time of a first walk.
bool isHidden(AddressSpace &Space, const Module &Mod, Word Pc, Word &Readable) {
  constexpr Word HugePageBytes = 2 << 20;
  Word Piece = Pc & -HugePageBytes;
  Piece = Piece > Mod.Code.Begin ? Piece : Mod.Code.Begin;
  if (Piece != Readable && Space.hidesCode(Pc))
    return true;
  Readable = Piece;
  return false;
}

} // namespace

Rule describe(const Machine &M, const Module &Mod, Site S, FrameRules &Rules) {
  Bytes Code = Mod.readableCode();
  bool OnChain = !S.Exact && Chain(M, Mod).linksRecordAt(S.instruction(M));
  Rule Known = findLandmark(M, Code, S);
  if (Known.kind() > Rule::Complex)
    return Known;

  Lookup Result = Known.kind() == Rule::Complex ? Lookup::Absent
                                                : readEhFrame(M, Mod, S, Rules);
  if (M.HasEhabi && Result == Lookup::Absent && !S.Exact)
    Result = Ehabi(Mod.Image).find(S.instruction(M), Rules);
  if (OnChain) {
    bool Found = Result == Lookup::Found ||
                 (!M.RecordEndsFrame &&
                  scan(M, Code, S, Rules, Mod.Exits) == Scan::Found);
    return followRecord(M, Found, Rules);
  }
  if (Result == Lookup::Absent) {
    // What follows the last call of _start may be data that reads as a return.
    if (Mod.IsProgram && !S.Exact && isNearEntry(M, Mod, S))
      return Rule::Outermost;
    Scan Scanned = scan(M, Code, S, Rules, Mod.Exits);
    if (Scanned == Scan::Found)
      return compress(M, Rules);
    if (Scanned == Scan::Outermost)
      return Rule::Outermost;
    // A function that never returns is hardly ever in its prologue.
    if (M.HasEhabi && S.Exact)
      Result = Ehabi(Mod.Image).find(S.instruction(M), Rules);
  }
  if (Result == Lookup::Found)
    return compress(M, Rules);
  if (Result == Lookup::Damaged)
    return Rule::Damaged;
  if (Chain(M, Mod).linksRecordAt(S.instruction(M)))
    return followRecord(M, false, Rules);
  return isNearEntry(M, Mod, S) ? Rule::Outermost
                                : guessInModule(M, Mod, S, Rules);
}

Rule findFrameRules(const Machine &M, AddressSpace &Space, Site S,
                    FrameRules &Rules) {
  if (Space.isRegistered(S.instruction(M)))
    return describeRegistered(M, Space, S, Rules);
  Module Mod;
  return Space.openModule(S.instruction(M), Mod)
             ? describe(M, Mod, S, Rules)
             : describeStray(M, Space, S, Rules);
}

static void addCells(Caches &Cache, const Chain &Table, uint32_t Salt,
                     Word Pc) {
  Word Block = Pc >> ChainMap::BlockShift << ChainMap::BlockShift;
  if (uint32_t Cells = Table.cellsOf(Block))
    Cache.Chain.insert(Block, Salt, Cells);
}

void learnChainAhead(const Machine &M, AddressSpace &Space, Memory Stack,
                     Word Fp, Word Frames, KnownLibrary &Library,
                     bool CachesAreEmpty) {
  constexpr Word MaxFrames = 64;
  Frames = Frames < MaxFrames ? Frames : MaxFrames;
  const ChainMap &Known = Space.Cache.Chain;
  Site Return{0, false};
  auto FindUnknown = [&] {
    for (Word Next; Frames--;) {
      if (!Stack.read(Fp + M.PreviousFpOffset, M.WordBytes, Next) ||
          Next <= Fp ||
          !Stack.read(Fp + M.ReturnAddressOffset, M.WordBytes, Return.Pc))
        return false;
      Fp = Next;
      Return.Pc = M.StripSignature(Return.Pc);
      if (CachesAreEmpty || !Known.holds(Return.Pc, Library.saltOf(Return.Pc)))
        return true;
    }
    return false;
  };
  for (bool Found = FindUnknown(); Found;) {
    Module Mod;
    if (!Space.findModule(Return.instruction(M), Mod) || !Mod.Cacheable)
      return;
    Chain Table(M, Mod);
    do {
      if (isHidden(Space, Mod, Return.instruction(M), Library.Readable))
        return;
      addCells(Space.Cache, Table, Mod.Salt, Return.Pc);
      Found = Known.holds(Return.Pc, Mod.Salt) && FindUnknown();
    } while (Found && Mod.Code.contains(Return.instruction(M)));
  }
}

Rule findRule(const Machine &M, AddressSpace &Space, Site S,
              KnownLibrary &Library) {
  FrameRules Rules(M);
  if (Space.isRegistered(S.instruction(M)))
    return describeRegistered(M, Space, S, Rules);
  Module Mod;
  if (!Space.findModule(S.instruction(M), Mod))
    return describeStray(M, Space, S, Rules);
  if (Mod.Cacheable && Mod.Salt) {
    Library = {Mod.Code.Begin, Mod.Code.size() + 1, Mod.Salt, Library.Readable};
    Rule Cached = Space.Cache.Rules.find(S.Pc, S.Exact, Mod.Salt);
    if (Cached.kind() != Rule::Missing)
      return Cached;
  }
  Mod.IsHidden = isHidden(Space, Mod, S.instruction(M), Library.Readable);
  Rule Found = describe(M, Mod, S, Rules);
  if (isInstalling(M, Mod, S, Found, Rules))
    Found = Rule::Installing;
  if (!Mod.Cacheable || (Mod.IsHidden && Found.kind() > Rule::Complex))
    return Found;
  Space.Cache.Rules.insert(S.Pc, S.Exact, Mod.Salt, Found);
  if (!S.Exact && Found.kind() == Rule::FromFp &&
      !Space.Cache.Chain.holds(S.Pc, Mod.Salt))
    addCells(Space.Cache, Chain(M, Mod), Mod.Salt, S.Pc);
  return Found;
}

} // namespace fpchain::unwind
