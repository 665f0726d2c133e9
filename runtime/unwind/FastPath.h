// The loops that nearly all frames go through. They make no call, and read only
// the caches and a part of the stack that is known to be readable.
#ifndef FPCHAIN_UNWIND_FASTPATH_H
#define FPCHAIN_UNWIND_FASTPATH_H

#include "unwind/Describe.h"

#define FPCHAIN_LIKELY(Condition) __builtin_expect(!!(Condition), 1)

namespace fpchain::unwind {

template <const Machine &M> struct FastPath {
  const Caches *Cache;
  /// The current frame, whose pc is a return address and has been emitted.
  /// After runChain, Sp is only a lower bound; compiled code's rules use Fp.
  Word Pc, Sp, Fp;
  Word *Out, *Last;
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
      Rule R = Cache->Rules.find(Pc, false, Library.saltOf(Pc));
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
    Word *Start = Out;
    // Each way out has a block of its own, so that no step prepares for it.
    auto Stop = [&]() __attribute__((always_inline)) {
      asm volatile("" : "+r"(Out), "+r"(Fp));
      return false;
    };
    auto Follow = [&]() __attribute__((always_inline)) {
      Word Next = read(Fp + M.PreviousFpOffset);
      if (!FPCHAIN_LIKELY(Next > Fp))
        return Stop();
      asm volatile("" : "+r"(Next)); // or LLVM joins the two tests by flags
      Word Return = M.StripSignature(read(Fp + M.ReturnAddressOffset));
      if (!FPCHAIN_LIKELY(Next <= MaxFp) ||
          !FPCHAIN_LIKELY(Cache->Chain.holds(Return, Salt)))
        return Stop();
      emit(Return);
      Fp = Next;
      if (M.ModeBits)
        Pc = Return;
      return true;
    };
    bool GoesOn = true;
    // NOLINTBEGIN(misc-redundant-expression): each call takes a step
    while (Last - Out >= 4 &&
           (GoesOn = Follow() && Follow() && Follow() && Follow()))
      asm("" : "+r"(Out)); // or LLVM keeps both a pointer and an index
    // NOLINTEND(misc-redundant-expression)
    while (GoesOn && Out != Last)
      GoesOn = Follow();
    // A value less to carry round the loop.
    if (!M.ModeBits && Out != Start)
      Pc = Out[-1];
  }

private:
  [[gnu::always_inline]] void tryChain(uint32_t Salt) {
    if (Cache->Chain.holds(Pc, Salt) && Fp <= maxFp() &&
        Fp >= Sp - M.recordBegin())
      runChain(Salt);
  }

  /// The highest frame pointer of a frame that surely ends by Limit.
  Word maxFp() const {
    constexpr Word MaxBytesAboveRecord = M.RecordEndsFrame ? 0 : 256;
    return Limit - M.recordEnd() - MaxBytesAboveRecord;
  }

  Word read(Word Address) const { return load<WordOf<M>>(Address + Bias); }

  void emit(Word Return) { *Out++ = Return & ~M.ModeBits; }

  [[gnu::always_inline]] bool step(Rule R, Word Base) {
    Word Cfa = Base + R.offset();
    Word ReturnSlot = Cfa + R.returnSlot(), FpSlot = Cfa + R.fpSlot();
    if (!FPCHAIN_LIKELY(Cfa <= Limit) || !FPCHAIN_LIKELY(Cfa > Sp) ||
        !FPCHAIN_LIKELY(intptr_t((ReturnSlot - Sp) | (FpSlot - Sp)) >= 0) ||
        !FPCHAIN_LIKELY(Out != Last))
      return false;
    Word Return = M.StripSignature(read(ReturnSlot));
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

} // namespace fpchain::unwind

#endif
