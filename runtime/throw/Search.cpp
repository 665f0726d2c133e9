#include "throw/Search.h"
#include "throw/Lsda.h"
#include "throw/Match.h"
#include "throw/SiteCache.h"

namespace fpchain::throwing {

static SiteCache Sites;

enum class Verdict : uint8_t { Unusual, Pass, Cleanup, Catch };

[[gnu::noinline]] static Verdict runActions(Word Lsda, Word First,
                                            Thrown Exception, Handler &Found) {
  Verdict Otherwise = Verdict::Pass;
  for (lsda::Actions List(Lsda, First); List.next();) {
    intptr_t Filter = List.take();
    if (!Filter) {
      Otherwise = Verdict::Cleanup;
      continue;
    }
    if (Filter < 0 || !List.hasTypes())
      return Verdict::Unusual;
    const auto *Type =
        reinterpret_cast<const std::type_info *>(List.type(Filter));
    Found.Adjusted = Exception.Object;
    if (!Type || catches(*Type, Exception, Found.Adjusted)) {
      Found.Selector = static_cast<int>(Filter);
      Found.Lsda = Lsda;
      return Verdict::Catch;
    }
  }
  return Otherwise;
}

[[gnu::always_inline]] static inline Verdict
judge(const Site &S, Thrown Exception, Handler &Found) {
  if (__builtin_expect(S.What == Site::Nothing, 1))
    return Verdict::Pass;
  if (S.What == Site::Actions)
    return runActions(S.Pc + S.Lsda, S.Pc + S.Lsda + S.Action, Exception,
                      Found);
  return S.What == Site::Cleanup ? Verdict::Cleanup : Verdict::Unusual;
}

/// Moves to the caller. \p Saved may be null.
[[gnu::always_inline]] static inline void step(const Site &S, Position &At,
                                               Word *Saved) {
  Word Cfa = (S.CfaBase == Site::FromSp ? At.Sp : At.Fp) + S.CfaOffset;
  auto Read = [&](uint8_t Slot) {
    return load<Word>(Cfa + S.SlotsOffset + Slot * sizeof(Word));
  };
  if (Saved && S.Saves) {
#pragma unroll
    for (unsigned I = 0; I < SavedCount; ++I)
      if (S.Slots[I])
        Saved[I] = Read(S.Slots[I]);
  }
  // With a record, the next frame can be read before this site has arrived.
  if (__builtin_expect(S.CfaBase == Site::FromRecord, 1)) {
    At.Pc = load<Word>(At.Fp + Native.ReturnAddressOffset);
    At.Fp = load<Word>(At.Fp + Native.PreviousFpOffset);
  } else {
    At.Pc = Read(S.ReturnSlot);
    if (S.FpSlot)
      At.Fp = Read(S.FpSlot);
  }
  At.Pc = Native.StripSignature(At.Pc);
  At.Sp = Cfa;
}

[[gnu::always_inline]] static inline Landing
landingAt(const Site &S, const Position &At, int Selector) {
  return {S.Pc + S.LandingPad, At.Sp + S.ArgumentWords * sizeof(Word),
          Selector};
}

bool search(Frame &F, Thrown Exception, Landing &First, Handler &Found) {
  IdentityCheck Check;
  Position At = F;
  // The registers are followed only as far as the first landing pad.
  for (Word *Saved = F.Saved;;) {
    Site S = Sites.find(At.Pc, Check);
    Verdict V = judge(S, Exception, Found);
    if (V == Verdict::Unusual)
      return false;
    if (V != Verdict::Pass && Saved) {
      static_cast<Position &>(F) = At;
      First = landingAt(S, At, V == Verdict::Catch ? Found.Selector : 0);
      Saved = nullptr;
    }
    if (V == Verdict::Catch) {
      Found.FrameSp = At.Sp;
      Found.Salt = Check.Salt;
      Found.Pad = S.Pc + S.LandingPad;
      return true;
    }
    step(S, At, Saved);
  }
}

bool findNextLanding(Frame &F, Header &Exception, Landing &Next) {
  IdentityCheck Check{Exception.salt()};
  for (Position At = F;;) {
    Site S = Sites.find(At.Pc, Check);
    // The handler is not matched again: a cleanup may have destroyed what a
    // thrown pointer points at.
    if (At.Sp == Exception.Unwind.HandlerSp) {
      static_cast<Position &>(F) = At;
      Next = landingAt(S, At, Exception.Selector);
      return S.What == Site::Actions && Next.Pad == Exception.LandingPad &&
             Next.Selector > 0;
    }
    Handler Unexpected;
    if (Verdict V = judge(S, Exception.thrown(), Unexpected);
        V != Verdict::Pass) {
      static_cast<Position &>(F) = At;
      Next = landingAt(S, At, 0);
      return V == Verdict::Cleanup;
    }
    step(S, At, F.Saved);
  }
}

} // namespace fpchain::throwing
