// The instructions of ARM and Thumb-2.
#include "arch/arm/Arch.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind::arm {

namespace {

constexpr unsigned Always = 0xe;

uint32_t rotateRight(uint32_t Value, unsigned Count) {
  return Value >> Count | Value << (-Count & 31);
}

/// Decides a condition, alike for a run of conditional instructions.
bool holds(Scanner &S, unsigned Condition) {
  constexpr uint32_t Decided = 0x10;
  if (Condition >= Always) {
    S.Assumption = 0;
    return true;
  }
  if ((S.Assumption | 1) != (Decided | Condition | 1))
    S.Assumption = Decided | (Condition ^ !S.choose());
  return S.Assumption == (Decided | Condition);
}

void jumpToRegister(Scanner &S, unsigned Register) {
  if (Register == Lr)
    S.returnTo(S.Frame[Lr]);
  else if (Register == Ip) // a veneer
    S.tailCall();
  else
    S.jumpTo(S.Frame[Register]);
}

void move(Scanner &S, unsigned To, unsigned From, uint32_t Offset = 0) {
  if (To == Pc)
    return Offset ? S.abandon() : jumpToRegister(S, From);
  From == Pc ? S.clobber(To) : S.move(To, From, Offset);
}

void overwrite(Scanner &S, unsigned Register) {
  if (Register == Sp)
    S.clobber(Sp);
}

/// The bits that the encodings of loads and stores share.
struct Addressing {
  unsigned Base;
  bool IsLoad, IsPreIndexed, Adds, WritesBack;
};

Addressing addressing(uint32_t I) {
  return {bits(I, 19, 16), bit(I, 20), bit(I, 24), bit(I, 23), bit(I, 21)};
}

/// Moves the registers in \p Mask from \p Start on, and the base by \p Change.
void transfer(Scanner &S, Addressing A, uint32_t Mask, uint32_t Start,
              uint32_t Change) {
  Location Address =
      A.Base == Pc ? SymbolicFrame::Unknown : S.Frame.plus(A.Base, Start);
  if (A.WritesBack)
    S.Frame.add(A.Base, Change);
  for (unsigned Register = 0; Register <= Pc; ++Register) {
    if (!bit(Mask, Register))
      continue;
    if (A.IsLoad)
      S.Frame[Register] = S.Frame.load(Address);
    else if (A.Base == Sp && A.WritesBack)
      S.Frame.store(Address, S.Frame[Register]);
    Address.Offset += WordBytes;
  }
  if (!A.IsLoad || !bit(Mask, Pc))
    return;
  if (A.Base == Lr && A.WritesBack) // the first PLT stub has pushed lr
    S.returnTo(S.pop());
  else if (A.Base == Ip || A.Base == Pc) // a PLT stub or a veneer
    S.tailCall();
  else
    S.returnTo(S.Frame[Pc]);
}

void transferMany(Scanner &S, Addressing A, uint32_t Mask) {
  uint32_t Size = __builtin_popcount(Mask) * WordBytes;
  uint32_t Start = (A.Adds ? 0 : -Size) + (A.IsPreIndexed == A.Adds ? 4 : 0);
  transfer(S, A, Mask, Start, A.Adds ? Size : -Size);
}

void transferAt(Scanner &S, Addressing A, uint32_t Mask, uint32_t Distance) {
  uint32_t Change = A.Adds ? Distance : -Distance;
  A.WritesBack |= !A.IsPreIndexed;
  transfer(S, A, Mask, A.IsPreIndexed ? Change : 0, Change);
}

/// vpush and vpop have the same bits in both instruction sets.
bool transferVfp(Scanner &S, uint32_t I) {
  if ((I & 0x0e2f0e00) != 0x0c2d0a00)
    return false;
  S.Frame.add(Sp, bit(I, 23) ? bits(I, 7, 0) * 4 : -bits(I, 7, 0) * 4);
  return true;
}

void decodeArmData(Scanner &S, uint32_t I) {
  enum { Sub = 2, Add = 4, Mov = 13 };
  unsigned Op = bits(I, 24, 21), Rd = bits(I, 15, 12), Rn = bits(I, 19, 16);
  uint32_t Immediate = rotateRight(bits(I, 7, 0), bits(I, 11, 8) * 2);
  if ((I & 0x0e5000d0) == 0x004000d0) { // ldrd, strd
    Addressing A = addressing(I);
    A.IsLoad = !bit(I, 5);
    transferAt(S, A, 3U << Rd & 0x7fff, bits(I, 11, 8) << 4 | bits(I, 3, 0));
  } else if ((I & 0x0e000090) == 0x00000090 || Op >> 2 == 2) {
    return; // multiplies, narrow transfers, comparisons and hints
  } else if (bit(I, 25) && (Op == Add || Op == Sub)) {
    move(S, Rd, Rn, Op == Add ? Immediate : -Immediate);
  } else if (!bit(I, 25) && Op == Mov && !bits(I, 11, 4)) {
    move(S, Rd, bits(I, 3, 0));
  } else if (Rd == Pc && Rn == Pc && bits(I, 3, 0) != Ip) {
    S.Pc += 4; // add pc, pc, rN: the first case follows
  } else if (Rd == Pc) {
    Rn == Ip || bits(I, 3, 0) == Ip ? S.tailCall() : S.abandon();
  } else {
    overwrite(S, Rd);
  }
}

void decodeArm(Scanner &S) {
  Word At = S.Pc;
  auto I = Cursor(S.Code, At).read<uint32_t>();
  S.Pc += 4;
  Word Target = At + 8 + signExtend(I, 24) * 4;
  if (!I || I == 0xd4d4d4d4 || (I & 0xfff000f0) == 0xe7f000f0) // fill, udf
    return S.abandon();
  if (!holds(S, I >> 28))
    return;
  if (I >> 28 == 0xf) {
    if (bits(I, 27, 25) == 5) // blx
      S.call(Target + bit(I, 24) * 2 + 1);
  } else if (bits(I, 27, 24) == 0xa) {
    S.Pc = Target;
  } else if (bits(I, 27, 24) == 0xb) {
    S.call(Target);
  } else if ((I & 0x0fffffd0) == 0x012fff10) {
    bit(I, 5) ? S.call(0) : jumpToRegister(S, bits(I, 3, 0));
  } else if (bits(I, 27, 25) == 4) {
    transferMany(S, addressing(I), bits(I, 15, 0));
  } else if (bits(I, 27, 25) == 2 && !bit(I, 22)) {
    transferAt(S, addressing(I), 1U << bits(I, 15, 12), bits(I, 11, 0));
  } else if ((I & 0x0e10f010) == 0x0610f000) { // ldr pc, [rN, rM]
    S.abandon();
  } else if (!transferVfp(S, I) && bits(I, 27, 26) == 0) {
    decodeArmData(S, I);
  }
}

void decodeThumb16(Scanner &S, uint32_t I) {
  Word Ahead = S.Pc + 2;
  unsigned High = bit(I, 7) << 3 | bits(I, 2, 0);
  uint32_t Byte = bits(I, 7, 0);
  if (!I || I == 0xd4d4 || I >> 8 == 0xde || I >> 8 == 0xbe) { // fill, traps
    S.abandon();
  } else if (I >> 12 == 0xd && I >> 8 != 0xdf) {
    S.Pc = S.choose() ? Ahead + signExtend(I, 8) * 2 : S.Pc;
  } else if ((I & 0xf500) == 0xb100) { // cbz, cbnz
    S.Pc = S.choose() ? Ahead + (bit(I, 9) << 6 | bits(I, 7, 3) << 1) : S.Pc;
  } else if (I >> 11 == 0x1c) {
    S.Pc = Ahead + signExtend(I, 11) * 2;
  } else if (I >> 8 == 0xbf && bits(I, 3, 0)) {
    S.ItState = Byte;
  } else if (I >> 9 == 0x5a) { // push
    transferMany(S, {Sp, false, true, false, true}, bit(I, 8) << Lr | Byte);
  } else if (I >> 9 == 0x5e) { // pop
    transferMany(S, {Sp, true, false, true, true}, bit(I, 8) << Pc | Byte);
  } else if (I >> 8 == 0xb0) {
    S.Frame.add(Sp, bit(I, 7) ? -bits(I, 6, 0) * 4 : bits(I, 6, 0) * 4);
  } else if (I >> 11 == 0x15) {
    S.move(bits(I, 10, 8), Sp, Byte * 4);
  } else if (I >> 12 == 3) { // adds, subs with 8 bits
    S.Frame.add(bits(I, 10, 8), bit(I, 11) ? -Byte : Byte);
  } else if (I >> 10 == 7) { // with 3 bits
    uint32_t Amount = bits(I, 8, 6);
    S.move(bits(I, 2, 0), bits(I, 5, 3), bit(I, 9) ? -Amount : Amount);
  } else if (I >> 8 == 0x44) {
    High == Pc ? S.abandon() : overwrite(S, High);
  } else if (I >> 8 == 0x46) {
    // Any other mov to pc picks a case, and the first one follows.
    if (unsigned From = bits(I, 6, 3); High != Pc || From >= Ip)
      move(S, High, From);
  } else if (I == 0x4778) { // bx pc: ARM code follows
    S.Pc = Ahead & ~Word(3);
  } else if (I >> 8 == 0x47) {
    bit(I, 7) ? S.call(0) : jumpToRegister(S, bits(I, 6, 3));
  }
}

void decodeThumbBranch(Scanner &S, uint32_t I) {
  uint32_t Sign = bit(I, 26), J1 = bit(I, 13), J2 = bit(I, 11);
  uint32_t Low = bits(I, 10, 0) << 1;
  Word Far =
      S.Pc + signExtend(Sign << 24 | (J1 == Sign) << 23 | (J2 == Sign) << 22 |
                            bits(I, 25, 16) << 12 | Low,
                        25);
  if (bit(I, 14))
    S.call(bit(I, 12) ? Far : Far & ~Word(3));
  else if (bit(I, 12))
    S.Pc = Far;
  else if (bits(I, 26, 20) == 0x7f) // udf.w
    S.abandon();
  else if (bits(I, 25, 22) < Always && S.choose())
    S.Pc += signExtend(
        Sign << 20 | J2 << 19 | J1 << 18 | bits(I, 21, 16) << 12 | Low, 21);
}

void decodeThumb32(Scanner &S, uint32_t I) {
  unsigned Rn = bits(I, 19, 16), Rt = bits(I, 15, 12), Rd = bits(I, 11, 8);
  uint32_t Twelve = bit(I, 26) << 11 | bits(I, 14, 12) << 8 | bits(I, 7, 0);
  if ((I & 0xf8008000) == 0xf0008000) {
    decodeThumbBranch(S, I);
  } else if ((I & 0xfff0ffe0) == 0xe8d0f000) { // tbb, tbh: the first case
    Cursor Table(S.Code, S.Pc & ~ModeBits);
    S.Pc += 2 * (bit(I, 4) ? Table.read<uint16_t>() : Table.byte());
    if (Rn != Pc)
      S.abandon();
  } else if ((I & 0xfe400000) == 0xe8000000) {
    transferMany(S, addressing(I), bits(I, 15, 0));
  } else if ((I & 0xfe400000) == 0xe8400000 && (I & 0x01200000)) { // ldrd, strd
    transferAt(S, addressing(I), Rt < Rd ? 1U << Rt | 1U << Rd : 0,
               bits(I, 7, 0) * 4);
  } else if ((I & 0xffe00000) == 0xf8c00000 || (I & 0xff7f0000) == 0xf85f0000) {
    transferAt(S, {Rn, bit(I, 20), true, true, false}, 1U << Rt,
               bits(I, 11, 0));
  } else if ((I & 0xffe00800) == 0xf8400800) {
    transferAt(S, {Rn, bit(I, 20), bit(I, 10), bit(I, 9), bit(I, 8)}, 1U << Rt,
               bits(I, 7, 0));
  } else if ((I & 0xfff0f000) == 0xf850f000) { // ldr pc, [rN, rM]
    S.abandon();
  } else if ((I & 0xfbf00000) == 0xf2000000 || (I & 0xfbf00000) == 0xf2a00000) {
    move(S, Rd, Rn, bit(I, 23) ? -Twelve : Twelve); // addw, subw
  } else if (((I & 0xfbe00000) == 0xf1000000 ||
              (I & 0xfbe00000) == 0xf1a00000) &&
             Rd != Pc) { // add.w, sub.w
    uint32_t Amount =
        Twelve < 0x400 ? Twelve : rotateRight(0x80 | (I & 0x7f), Twelve >> 7);
    move(S, Rd, Rn, bit(I, 23) ? -Amount : Amount);
  } else if ((I & 0xffef70f0) == 0xea4f0000) {
    move(S, Rd, bits(I, 3, 0));
  } else if (!transferVfp(S, I) && (I >> 25 == 0x75 || I >> 27 == 0x1e)) {
    overwrite(S, Rd);
  }
}

void decodeThumb(Scanner &S) {
  Cursor C(S.Code, S.Pc & ~ModeBits);
  uint32_t I = C.read<uint16_t>();
  bool IsWide = I >= 0xe800;
  if (IsWide)
    I = I << 16 | C.read<uint16_t>();
  if (!C.ok())
    return S.abandon();
  S.Pc = C.position() | ModeBits;
  unsigned Condition = S.ItState ? S.ItState >> 4 : Always;
  S.ItState = S.ItState & 7 ? (S.ItState & 0xe0) | (S.ItState << 1 & 0x1f) : 0;
  if (holds(S, Condition))
    IsWide ? decodeThumb32(S, I) : decodeThumb16(S, I);
}

} // namespace

void decode(Scanner &S) { S.Pc &ModeBits ? decodeThumb(S) : decodeArm(S); }

} // namespace fpchain::unwind::arm
