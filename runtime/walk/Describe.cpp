// The sources of a rule, from the best to the last resort: a landmark, the
// chain, .eh_frame, EHABI, and the code itself.
#include "walk/Describe.h"
#include "walk/CodeTable.h"
#include "walk/EhFrame.h"
#include "walk/Ehabi.h"
#include "walk/Jit.h"
#include "walk/Landmark.h"
#include "walk/Process.h"
#include "walk/Scanner.h"
#include "walk/Thread.h"

namespace fpchain::walk {

RuleCache CachedRules;
ChainMap CachedChain;

namespace {

constexpr bool HasEhabi = arch::ModeBits != 0;

bool isSlot(Location L) {
  return L.How == Location::AtCfaPlus && L.Offset < 0 && L.Offset >= INT16_MIN;
}

Rule compress(const FrameRules &Rules) {
  Location Cfa = Rules.Cfa, Fp = Rules.Columns[arch::Fp];
  Location Return = Rules.Columns[Rules.ReturnColumn];
  if (Return.How == Location::Undefined)
    return Rule::Outermost;
  if (Rules.IsSignalFrame || Cfa.How != Location::RegisterPlus ||
      (Cfa.Register != arch::Sp && Cfa.Register != arch::Fp) ||
      Cfa.Offset != signExtend(Cfa.Offset, 24) ||
      Rules.Columns[arch::Sp].How != Location::Unchanged ||
      (Fp.How != Location::Unchanged && !isSlot(Fp)))
    return Rule::Complex;
  auto FpSlot = static_cast<int16_t>(isSlot(Fp) ? Fp.Offset : 0);
  // FastPath reads whole words that end at or below the CFA.
  if (FpSlot > -WordBytes && FpSlot)
    return Rule::Complex;
  if (isSlot(Return) && Return.Offset <= -WordBytes)
    return {Cfa.Register == arch::Sp ? Rule::FromSp : Rule::FromFp, Cfa.Offset,
            static_cast<int16_t>(Return.Offset), FpSlot};
  if (arch::HasLinkRegister && Return.How == Location::Unchanged &&
      Rules.ReturnColumn == arch::ReturnColumn && Cfa.Register == arch::Sp)
    return {Rule::Leaf, Cfa.Offset, 0, FpSlot};
  return Rule::Complex;
}

/// Compilers do not say when an epilogue has popped a register. Its slot is
/// then below sp, where a signal frame overwrites it.
void forgetPoppedSlots(FrameRules &Rules) {
  if (Rules.Cfa.How != Location::RegisterPlus || Rules.Cfa.Register != arch::Sp)
    return;
  for (Location &L : Rules.Columns)
    if (L.How == Location::AtCfaPlus &&
        int64_t(Rules.Cfa.Offset) + L.Offset < -arch::RedZoneBytes)
      L = {};
}

/// Makes the rules read the record, and keeps from the old ones only where it
/// lies in the frame. The chain cannot tell that, and a foreign caller needs it
/// to find its sp.
Rule followRecord(bool HasRules, FrameRules &Rules) {
  Location &Fp = Rules.Columns[arch::Fp];
  if (!HasRules || !isSlot(Fp) ||
      Fp.Offset > arch::RecordBegin - arch::RecordEnd) {
    Rules.reset(Location::Undefined);
    Fp = {Location::AtCfaPlus, 0, arch::RecordBegin - arch::RecordEnd};
  }
  int32_t ToCfa = arch::PreviousFpOffset - Fp.Offset;
  Rules.Cfa = {Location::RegisterPlus, arch::Fp, ToCfa};
  Rules.Columns[arch::Sp] = {};
  Rules.ReturnColumn = arch::ReturnColumn;
  Rules.Columns[arch::ReturnColumn] = {Location::AtCfaPlus, 0,
                                       arch::ReturnAddressOffset - ToCfa};
  return compress(Rules);
}

Rule ruleOf(const Landmark &L) {
  if (L.What == Landmark::SignalReturn)
    return {Rule::SignalReturn, L.ContextOffset};
  return L.What == Landmark::FiberStart ? Rule::FiberStart : Rule::Outermost;
}

[[gnu::noinline]] Lookup readEhFrame(const Object &O, Site S,
                                     FrameRules &Rules) {
  Span Index = O.contents(PT_GNU_EH_FRAME), Table;
  Word Start = 0;
  if (!Index.empty()) {
    Start = ehFrameStart(Index);
    Table = O.segmentAt(Start);
    if (Table.empty())
      return Lookup::Damaged;
  } else if (O.IsProgram) {
    Table = unindexedEhFrame(O.Bias);
    Start = Table.Begin;
    if (!O.segmentAt(Start).contains(Start, Table.size()))
      return Lookup::Absent;
  }
  Fde Entry;
  Lookup Result = findFde(Index, Table, Start, S.instruction(), Entry);
  if (Result == Lookup::Found)
    Result = runCfi(Entry, Table, S.instruction(), Rules);
  if (Result == Lookup::Found && S.Exact)
    forgetPoppedSlots(Rules);
  return Result;
}

[[gnu::noinline]] Scan scan(Span Code, Site S, FrameRules &Rules,
                            unsigned Paths = 48) {
  return Scanner(Code, Rules).run(S.Pc, S.Exact, Paths);
}

[[gnu::noinline]] Rule guessFromPrologue(Span Code, Site S, FrameRules &Rules) {
  if constexpr (HasEhabi) {
    Word Entry = arch::findPrologue(Code, S.Pc);
    if (Entry && Scanner(Code, Rules).runPrologue(Entry))
      if (Rule R = compress(Rules); R.kind() == Rule::FromSp)
        return {Rule::Guessed, R.offset(), static_cast<int16_t>(R.returnSlot()),
                static_cast<int16_t>(R.fpSlot())};
  }
  return Rule::Unknown;
}

/// The kernel starts a program or its loader here, with no caller.
bool isNearEntry(const Object &O, Site S) {
  constexpr Word StartCodeBytes = 128;
  return O.Entry && S.address() - (O.Entry & ~arch::ModeBits) < StartCodeBytes;
}

Span readablePagesAround(Word Address) {
  if (!isReadable(Address))
    return {};
  Span Pages{pageOf(Address), pageOf(Address) + PageBytes};
  if (isReadable(Pages.Begin - 1))
    Pages.Begin -= PageBytes;
  if (isReadable(Pages.End))
    Pages.End += PageBytes;
  return Pages;
}

Rule describeJitCode(Site S, FrameRules &Rules) {
  // Few, because the answer is not cached and the record is nearly always
  // right.
  constexpr unsigned Paths = 4;
  bool Scanned =
      (S.Exact || !arch::RecordEndsFrame) &&
      scan(readablePagesAround(S.address()), S, Rules, Paths) == Scan::Found;
  return Scanned && S.Exact ? compress(Rules) : followRecord(Scanned, Rules);
}

/// Some kernels and emulators keep the signal trampoline in a page of its own.
Rule describeStrayCode(Site S) {
  Span Pages = readablePagesAround(S.address());
  if (const Landmark *L = findLandmark(Pages, S.address()))
    return ruleOf(*L);
  return Pages.empty() ? Rule::Corrupt : Rule::Unknown;
}

} // namespace

Rule describe(const Object &O, Site S, FrameRules &Rules) {
  // Execute-only code can be described by its tables alone.
  Span Code = O.segmentAt(O.Code.Begin);
  bool OnChain = !S.Exact && CodeTable(O).linksRecordAt(S.instruction());
  if (const Landmark *L = findLandmark(Code, S.address()))
    return ruleOf(*L);

  Lookup Result = readEhFrame(O, S, Rules);
  if (HasEhabi && Result == Lookup::Absent && !S.Exact)
    Result = findEhabiRules(O, S.instruction(), Rules);
  if (OnChain) {
    bool Found =
        Result == Lookup::Found ||
        (!arch::RecordEndsFrame && scan(Code, S, Rules) == Scan::Found);
    return followRecord(Found, Rules);
  }
  if (Result == Lookup::Absent) {
    // What follows the last call of _start may be data that reads as a return.
    if (O.IsProgram && !S.Exact && isNearEntry(O, S))
      return Rule::Outermost;
    Scan Scanned = scan(Code, S, Rules);
    if (Scanned == Scan::Found)
      return compress(Rules);
    if (Scanned == Scan::Outermost)
      return Rule::Outermost;
    // A function that never returns is hardly ever in its prologue.
    if (HasEhabi && S.Exact)
      Result = findEhabiRules(O, S.instruction(), Rules);
  }
  if (Result == Lookup::Found)
    return compress(Rules);
  if (Result == Lookup::Damaged)
    return Rule::Corrupt;
  if (CodeTable(O).linksRecordAt(S.instruction()))
    return followRecord(false, Rules);
  return isNearEntry(O, S) ? Rule::Outermost
                           : guessFromPrologue(Code, S, Rules);
}

bool isReturnAddress(Word Pc) {
  if constexpr (HasEhabi) {
    Object O;
    return findObject(Pc & ~arch::ModeBits, O) &&
           (arch::followsCall(O.segmentAt(O.Code.Begin), Pc) ||
            findLandmark(O.segmentAt(O.Code.Begin), Pc & ~arch::ModeBits));
  }
  return false;
}

Rule findFrameRules(Site S, FrameRules &Rules) {
  if (isJitCode(S.instruction()))
    return describeJitCode(S, Rules);
  Object O;
  return findObject(S.instruction(), O) ? describe(O, S, Rules)
                                        : describeStrayCode(S);
}

Rule findRule(Site S, KnownLibrary &Library) {
  FrameRules Rules;
  if (isJitCode(S.instruction()))
    return describeJitCode(S, Rules);
  Object O;
  if (!findObject(S.instruction(), O))
    return describeStrayCode(S);
  if (!O.Cacheable)
    return describe(O, S, Rules);
  if (O.Salt) {
    Library = {O.Code.Begin, O.Code.size() + 1, O.Salt};
    Rule Cached = CachedRules.find(S.Pc, S.Exact, O.Salt);
    if (Cached.kind() != Rule::Missing)
      return Cached;
  }
  Rule Found = describe(O, S, Rules);
  CachedRules.insert(S.Pc, S.Exact, O.Salt, Found);
  if (!S.Exact && Found.kind() == Rule::FromFp &&
      !CachedChain.holds(S.Pc, O.Salt)) {
    Word Block = S.Pc >> ChainMap::BlockShift << ChainMap::BlockShift;
    if (uint32_t Cells = CodeTable(O).cellsOf(Block))
      CachedChain.insert(Block, O.Salt, Cells);
  }
  return Found;
}

} // namespace fpchain::walk
