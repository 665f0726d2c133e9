// The sources of a rule, from the best to the last resort: a landmark, the
// chain, .eh_frame, EHABI, and the code itself.
#include "unwind/Describe.h"
#include "formats/EhFrame.h"
#include "formats/Ehabi.h"
#include "unwind/Chain.h"
#include "unwind/Landmark.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind {

static bool isSlot(Location L) {
  return L.How == Location::AtCfaPlus && L.Offset < 0 && L.Offset >= INT16_MIN;
}

Rule compress(const Machine &M, const FrameRules &Rules) {
  Location Cfa = Rules.Cfa, Fp = Rules.Columns[M.Fp];
  Location Return = Rules.Columns[Rules.ReturnColumn];
  if (Return.How == Location::Undefined)
    return Rule::Outermost;
  if (Rules.IsSignalFrame || Cfa.How != Location::RegisterPlus ||
      (Cfa.Register != M.Sp && Cfa.Register != M.Fp) ||
      Cfa.Offset != signExtend(Cfa.Offset, 24) ||
      Rules.Columns[M.Sp].How != Location::Unchanged ||
      (Fp.How != Location::Unchanged && !isSlot(Fp)))
    return Rule::Complex;
  auto FpSlot = static_cast<int16_t>(isSlot(Fp) ? Fp.Offset : 0);
  // FastPath reads whole words that end at or below the CFA.
  if (FpSlot > -M.WordBytes && FpSlot)
    return Rule::Complex;
  if (isSlot(Return) && Return.Offset <= -M.WordBytes)
    return {Cfa.Register == M.Sp ? Rule::FromSp : Rule::FromFp, Cfa.Offset,
            static_cast<int16_t>(Return.Offset), FpSlot};
  if (M.hasLinkRegister() && Return.How == Location::Unchanged &&
      Rules.ReturnColumn == M.ReturnColumn && Cfa.Register == M.Sp)
    return {Rule::Leaf, Cfa.Offset, 0, FpSlot};
  return Rule::Complex;
}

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

/// Makes the rules read the record, and keeps from the old ones only where it
/// lies in the frame. The chain cannot tell that, and a foreign caller needs it
/// to find its sp.
Rule followRecord(const Machine &M, bool HasRules, FrameRules &Rules) {
  Location &Fp = Rules.Columns[M.Fp];
  if (!HasRules || !isSlot(Fp) || Fp.Offset > M.recordBegin() - M.recordEnd()) {
    Rules.reset(Location::Undefined);
    Fp = {Location::AtCfaPlus, 0, M.recordBegin() - M.recordEnd()};
  }
  int32_t ToCfa = M.PreviousFpOffset - Fp.Offset;
  Rules.Cfa = {Location::RegisterPlus, M.Fp, ToCfa};
  Rules.Columns[M.Sp] = {};
  Rules.ReturnColumn = M.ReturnColumn;
  Rules.Columns[M.ReturnColumn] = {Location::AtCfaPlus, 0,
                                   M.ReturnAddressOffset - ToCfa};
  return compress(M, Rules);
}

Rule ruleOf(const Landmark &L) {
  if (L.What == Landmark::SignalReturn)
    return {Rule::SignalReturn, L.ContextOffset};
  return L.What == Landmark::FiberStart ? Rule::FiberStart : Rule::Outermost;
}

[[gnu::noinline]] Lookup readEhFrame(const Machine &M, const Module &Mod,
                                     Site S, FrameRules &Rules) {
  EhFrame Table(M, Mod.Image, Mod.EhFrameSection);
  Fde Entry;
  Word RowEnd;
  Lookup Result = Table.find(S.instruction(M), Entry);
  if (Result == Lookup::Found)
    Result = Table.run(Entry, S.instruction(M), Rules, RowEnd);
  if (Result == Lookup::Found && S.Exact)
    forgetPoppedSlots(M, Rules);
  return Result;
}

[[gnu::noinline]] Scan scan(const Machine &M, Bytes Code, Site S,
                            FrameRules &Rules, const Word *Exits,
                            unsigned Paths = 48) {
  return Scanner(M, Code, Rules, Exits).run(S.Pc, S.Exact, Paths);
}

[[gnu::noinline]] Rule guessFromPrologue(const Machine &M, Bytes Code, Site S,
                                         FrameRules &Rules) {
  Word Entry = M.FindPrologue ? M.FindPrologue(Code, S.Pc) : 0;
  if (Entry && Scanner(M, Code, Rules).runPrologue(Entry))
    if (Rule R = compress(M, Rules); R.kind() == Rule::FromSp)
      return {Rule::Guessed, R.offset(), static_cast<int16_t>(R.returnSlot()),
              static_cast<int16_t>(R.fpSlot())};
  return Rule::Unknown;
}

/// The kernel starts a program or its loader here, with no caller.
bool isNearEntry(const Machine &M, const Module &Mod, Site S) {
  constexpr Word StartCodeBytes = 128;
  Word Entry = Mod.Image.entry();
  return Entry && S.address(M) - (Entry & ~M.ModeBits) < StartCodeBytes;
}

/// The page of \p Address, and each of its neighbours that can be read.
Bytes pagesAround(Reader &Space, Word Address) {
  Bytes Pages;
  Word Page = pageOf(Address);
  if (Page && Page + 2 * PageBytes > Page &&
      Space.view({Address, Address + 1}, Pages)) {
    Space.view({Page - PageBytes, Address + 1}, Pages);
    Word Begin =
        Pages.Begin > Page - PageBytes ? Pages.Begin : Page - PageBytes;
    Space.view({Begin, Page + 2 * PageBytes}, Pages);
  }
  return Pages;
}

Rule describeRegistered(const Machine &M, Reader &Space, Site S,
                        FrameRules &Rules) {
  // Few, because the answer is not cached and the record is nearly always
  // right.
  constexpr unsigned Paths = 4;
  bool Scanned = (S.Exact || !M.RecordEndsFrame) &&
                 scan(M, pagesAround(Space, S.address(M)), S, Rules, nullptr,
                      Paths) == Scan::Found;
  return Scanned && S.Exact ? compress(M, Rules)
                            : followRecord(M, Scanned, Rules);
}

/// Some kernels and emulators keep the signal trampoline in a page of its own.
Rule describeStrayCode(const Machine &M, AddressSpace &Space, Site S) {
  Bytes Pages = pagesAround(Space, S.address(M));
  if (const Landmark *L = findLandmark(M, Pages, S.address(M)))
    return ruleOf(*L);
  return Pages.empty() ? Rule::Corrupt : Rule::Unknown;
}

} // namespace

Rule describe(const Machine &M, const Module &Mod, Site S, FrameRules &Rules) {
  Bytes Code = Mod.readableCode();
  bool OnChain = !S.Exact && Chain(M, Mod).linksRecordAt(S.instruction(M));
  if (const Landmark *L = findLandmark(M, Code, S.address(M)))
    return ruleOf(*L);

  Lookup Result = readEhFrame(M, Mod, S, Rules);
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
    return Rule::Corrupt;
  if (Chain(M, Mod).linksRecordAt(S.instruction(M)))
    return followRecord(M, false, Rules);
  return isNearEntry(M, Mod, S) ? Rule::Outermost
                                : guessFromPrologue(M, Code, S, Rules);
}

bool isReturnAddress(const Machine &M, AddressSpace &Space, Word Pc) {
  Module Mod;
  return Space.findModule(Pc & ~M.ModeBits, Mod) &&
         (M.FollowsCall(Mod.readableCode(), Pc) ||
          findLandmark(M, Mod.readableCode(), Pc & ~M.ModeBits));
}

Rule findFrameRules(const Machine &M, AddressSpace &Space, Site S,
                    FrameRules &Rules) {
  if (Space.isRegistered(S.instruction(M)))
    return describeRegistered(M, Space, S, Rules);
  Module Mod;
  return Space.findModule(S.instruction(M), Mod)
             ? describe(M, Mod, S, Rules)
             : describeStrayCode(M, Space, S);
}

Rule findRule(const Machine &M, AddressSpace &Space, Site S,
              KnownLibrary &Library) {
  FrameRules Rules(M);
  if (Space.isRegistered(S.instruction(M)))
    return describeRegistered(M, Space, S, Rules);
  Module Mod;
  if (!Space.findModule(S.instruction(M), Mod))
    return describeStrayCode(M, Space, S);
  if (!Mod.Cacheable)
    return describe(M, Mod, S, Rules);
  if (Mod.Salt) {
    Library = {Mod.Code.Begin, Mod.Code.size() + 1, Mod.Salt};
    Rule Cached = Space.Cache.Rules.find(S.Pc, S.Exact, Mod.Salt);
    if (Cached.kind() != Rule::Missing)
      return Cached;
  }
  Rule Found = describe(M, Mod, S, Rules);
  Space.Cache.Rules.insert(S.Pc, S.Exact, Mod.Salt, Found);
  if (!S.Exact && Found.kind() == Rule::FromFp &&
      !Space.Cache.Chain.holds(S.Pc, Mod.Salt)) {
    Word Block = S.Pc >> ChainMap::BlockShift << ChainMap::BlockShift;
    if (uint32_t Cells = Chain(M, Mod).cellsOf(Block))
      Space.Cache.Chain.insert(Block, Mod.Salt, Cells);
  }
  return Found;
}

} // namespace fpchain::unwind
