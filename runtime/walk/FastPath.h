// The loops that nearly all frames go through. They make no call, and read only
// the caches and a part of the stack that is known to be readable.
#ifndef FPCHAIN_WALK_FASTPATH_H
#define FPCHAIN_WALK_FASTPATH_H

#include "walk/Arch.h"
#include "walk/Cache.h"
#include "walk/Describe.h"

#define FPCHAIN_LIKELY(Condition) __builtin_expect(!!(Condition), 1)

namespace fpchain::walk {

struct FastPath {
  /// The current frame, whose pc is a return address and has been emitted.
  /// After runChain, Sp is only a lower bound; compiled code's rules use Fp.
  Word Pc, Sp, Fp;
  void **Out, **Last;
  /// Memory from Sp up to Limit is readable at Bias, and holds no anchor.
  Word Limit, Bias;

  /// Goes as far as it can, and returns the cached rule, if any, of the frame
  /// at which it stops.
  [[gnu::always_inline]] Rule run(const KnownLibrary &Library) {
    tryChain(Library.saltOf(Pc));
    return runRules(Library);
  }

  /// The same, when the chain has just given out.
  [[gnu::always_inline]] Rule runRules(const KnownLibrary &Library) {
    for (;;) {
      Rule R = CachedRules.find(Pc, false, Library.saltOf(Pc));
      if (R.kind() == Rule::FromSp ? !step(R, Sp)
                                   : R.kind() != Rule::FromFp || !step(R, Fp))
        return R;
      tryChain(Library.saltOf(Pc));
    }
  }

  /// Follows links from one compiled function to the next: the bare loop, and a
  /// table probe that is off its critical path. It stops at the last such
  /// frame, not after it, because only that frame's rule knows a foreign
  /// caller's sp.
  [[gnu::always_inline]] void runChain(uint32_t Salt) {
    const Word MaxFp = maxFp();
    void **Start = Out;
    while (FPCHAIN_LIKELY(Out != Last)) {
      Word Next = read(Fp + arch::PreviousFpOffset);
      Word Return = arch::stripSignature(read(Fp + arch::ReturnAddressOffset));
      if (!FPCHAIN_LIKELY(Next > Fp) || !FPCHAIN_LIKELY(Next <= MaxFp) ||
          !FPCHAIN_LIKELY(CachedChain.holds(Return, Salt)))
        break;
      emit(Return);
      Fp = Next;
      asm("" : "+r"(Out)); // or LLVM keeps both a pointer and an index
      if (arch::ModeBits)
        Pc = Return;
    }
    // A value less to carry round the loop.
    if (!arch::ModeBits && Out != Start)
      Pc = addressOf(Out[-1]);
  }

private:
  [[gnu::always_inline]] void tryChain(uint32_t Salt) {
    if (CachedChain.holds(Pc, Salt) && Fp <= maxFp() &&
        Fp >= Sp - arch::RecordBegin)
      runChain(Salt);
  }

  /// The highest frame pointer of a frame that surely ends by Limit.
  Word maxFp() const {
    constexpr Word MaxBytesAboveRecord = arch::RecordEndsFrame ? 0 : 256;
    return Limit - arch::RecordEnd - MaxBytesAboveRecord;
  }

  Word read(Word Address) const { return load<Word>(Address + Bias); }

  void emit(Word Return) {
    *Out++ = reinterpret_cast<void *>(Return & ~arch::ModeBits);
  }

  [[gnu::always_inline]] bool step(Rule R, Word Base) {
    Word Cfa = Base + R.offset();
    Word ReturnSlot = Cfa + R.returnSlot(), FpSlot = Cfa + R.fpSlot();
    if (!FPCHAIN_LIKELY(Cfa <= Limit) || !FPCHAIN_LIKELY(Cfa > Sp) ||
        !FPCHAIN_LIKELY(intptr_t((ReturnSlot - Sp) | (FpSlot - Sp)) >= 0) ||
        !FPCHAIN_LIKELY(Out != Last))
      return false;
    Word Return = arch::stripSignature(read(ReturnSlot));
    if (!FPCHAIN_LIKELY(Return))
      return false;
    if (R.fpSlot())
      Fp = read(FpSlot);
    emit(Return);
    Pc = Return;
    Sp = Cfa;
    return true;
  }
};

} // namespace fpchain::walk

#endif
