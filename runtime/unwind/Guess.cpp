#include "unwind/Guess.h"
#include "unwind/Landmark.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind {
namespace {

/// Rules of generated code are not cached, and at a call nearly all of it has
/// a record. A trampoline that has none returns at once.
constexpr Effort ForGenerated = {4}, ForTrampoline = {1, 8};

/// Enough for a landmark, a call or a trampoline, and for any other scan.
constexpr Word NearBytes = 32, ScanBytes = PageBytes;

/// The page of \p Address, and as much within \p Reach as can be read.
Bytes codeAround(Reader &Space, Word Address, Word Reach) {
  Bytes Code;
  if (Address < Reach || Address + Reach < Address ||
      !Space.view({Address, Address + 1}, Code))
    return Code;
  Word Begin = Address - Reach;
  if (Begin < Code.Begin && !Space.view({Begin, Address + 1}, Code))
    Begin = Code.Begin;
  if (Address + Reach > Code.End)
    Space.view({Begin, Address + Reach}, Code);
  return Code;
}

Rule asGuess(Rule R) {
  if (R.kind() != Rule::FromSp && R.kind() != Rule::Leaf)
    return Rule::Trusted;
  return {Rule::Guessed, R.offset(), static_cast<int16_t>(R.returnSlot()),
          static_cast<int16_t>(R.fpSlot())};
}

/// An interrupted function may have yet to link its record.
[[gnu::noinline]] Rule guessFromLink(const Machine &M, Bytes Code, Site S,
                                     FrameRules &Rules) {
  if (!S.Exact || !Scanner(M, Code, Rules).runToLink(S.Pc))
    return Rule::Trusted;
  return asGuess(compress(M, Rules));
}

[[gnu::noinline]] Rule guessFromPrologue(const Machine &M, Bytes Code, Site S,
                                         FrameRules &Rules) {
  Word Entry = M.FindPrologue(Code, S.Pc);
  if (!Entry || !Scanner(M, Code, Rules).runPrologue(Entry))
    return Rule::Trusted;
  return asGuess(compress(M, Rules));
}

} // namespace

Rule guessEntry(const Machine &M) {
  if (M.hasLinkRegister())
    return Rule::Guessed;
  return {Rule::Guessed, M.WordBytes, static_cast<int16_t>(-M.WordBytes)};
}

Rule guessInModule(const Machine &M, const Module &Mod, Site S,
                   FrameRules &Rules) {
  Bytes Code = Mod.readableCode();
  Rule R = M.FindPrologue ? guessFromPrologue(M, Code, S, Rules)
                          : guessFromLink(M, Code, S, Rules);
  if (R.kind() != Rule::Trusted || !isGo(Mod.Image))
    return R;
  // Go starts a thread with its creator's frame register, in a function that is
  // only a call and a return. Elsewhere the scanner would doubt such a return.
  bool Returns = !M.hasLinkRegister() && scan(M, Code, {S.Pc, true}, Rules,
                                              nullptr, {1, 1}) == Scan::Found;
  return Returns ? compress(M, Rules) : Rule::TrustedOrFirst;
}

Rule describeRegistered(const Machine &M, Reader &Space, Site S,
                        FrameRules &Rules) {
  bool Scanned = (S.Exact || !M.RecordEndsFrame) &&
                 scan(M, codeAround(Space, S.address(M), ScanBytes), S, Rules,
                      nullptr, ForGenerated) == Scan::Found;
  return Scanned && S.Exact ? compress(M, Rules)
                            : followRecord(M, Scanned, Rules);
}

int32_t findFrameEnd(const Machine &M, Reader &Space, Site S) {
  FrameRules Rules(M);
  if (scan(M, codeAround(Space, S.address(M), ScanBytes), S, Rules, nullptr,
           ForGenerated) != Scan::Found ||
      Rules.Columns[M.Fp].How != Location::AtCfaPlus)
    return 0;
  return followRecord(M, true, Rules).offset();
}

Rule describeStray(const Machine &M, AddressSpace &Space, Site S,
                   FrameRules &Rules) {
  Bytes Code = codeAround(Space, S.address(M), S.Exact ? ScanBytes : NearBytes);
  // Some kernels and emulators keep the signal trampoline in a page of its own.
  if (Rule R = findLandmark(M, Code, S); R.kind() > Rule::Complex)
    return R;
  if (!S.Exact && M.FollowsCall(Code, S.Pc))
    return scan(M, Code, S, Rules, nullptr, ForTrampoline) == Scan::Found
               ? asGuess(compress(M, Rules))
               : Rule::Trusted;
  if (!Space.mayBeCode(S.instruction(M))) {
    // Only a call or a jump through a bad pointer leads here.
    if (S.Exact)
      return Rule::NotFetched;
    return Code.empty() ? Rule::Corrupt : Rule::Unknown;
  }
  if (!S.Exact)
    return Code.empty() ? Rule::Trusted : Rule::Unlikely;
  if (scan(M, Code, S, Rules, nullptr, ForGenerated) == Scan::Found)
    return compress(M, Rules);
  return guessFromLink(M, Code, S, Rules);
}

bool isReturnAddress(const Machine &M, AddressSpace &Space, Word Pc) {
  Word Address = Pc & ~M.ModeBits;
  Module Mod;
  bool InModule = Space.openModule(Address, Mod);
  if (!InModule && !Space.mayBeCode(Address))
    return false;
  Bytes Code =
      InModule ? Mod.readableCode() : codeAround(Space, Address, NearBytes);
  return M.FollowsCall(Code, Pc) ||
         findLandmark(M, Code, {Pc, false}).kind() > Rule::Complex;
}

} // namespace fpchain::unwind
