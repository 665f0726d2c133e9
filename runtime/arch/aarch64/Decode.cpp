// The instructions of AArch64.
#include "arch/aarch64/Arch.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind::aarch64 {

namespace {

constexpr unsigned ZeroOrSp = 31;

/// One or two registers move to or from [Rn + Offset].
struct Transfer {
  bool IsPair, IsLoad, WritesBack, IsPostIndexed;
  /// Whether the registers are whole general ones.
  bool IsTracked;
  int32_t Offset;
};

void simulate(Scanner &S, uint32_t I, Transfer T) {
  unsigned Base = bits(I, 9, 5);
  Location Before = S.Frame[Base];
  Location After = S.Frame.plus(Base, T.Offset);
  Location Address = T.IsPostIndexed ? Before : After;
  for (unsigned N = 0; T.IsTracked && N <= unsigned(T.IsPair); ++N) {
    unsigned Register = N ? bits(I, 14, 10) : bits(I, 4, 0);
    if (T.IsLoad && Register != ZeroOrSp)
      S.Frame[Register] = S.Frame.load(Address);
    else if (!T.IsLoad && Base == Sp && Register >= 19 && Register != ZeroOrSp)
      S.Frame.store(Address, S.Frame[Register]);
    Address.Offset += WordBytes;
  }
  if (T.WritesBack)
    S.Frame[Base] = After;
}

void simulateData(Scanner &S, uint32_t I) {
  unsigned Rd = bits(I, 4, 0);
  bool IsVector = bit(I, 26), IsLoad = bit(I, 22);
  bool IsWhole = !IsVector && bits(I, 31, 30) == 3 && !bit(I, 23);
  if ((I & 0xbf800000) == 0x91000000) { // add or sub with an immediate
    uint32_t Amount = bits(I, 21, 10) << (bit(I, 22) ? 12 : 0);
    S.move(Rd, bits(I, 9, 5), bit(I, 30) ? -Amount : Amount);
  } else if ((I & 0xffe0ffe0) == 0xaa0003e0) { // mov
    if (Rd != ZeroOrSp && bits(I, 20, 16) != ZeroOrSp)
      S.move(Rd, bits(I, 20, 16));
  } else if ((I & 0x3a000000) == 0x28000000) { // ldp, stp
    int32_t Scale = IsVector ? 4 << bits(I, 31, 30) : bit(I, 31) ? 8 : 4;
    simulate(S, I,
             {true, IsLoad, bit(I, 23), bits(I, 24, 23) == 1,
              !IsVector && bit(I, 31), signExtend(bits(I, 21, 15), 7) * Scale});
  } else if ((I & 0x3b200000) == 0x38000000) { // ldr, str: 9 signed bits
    simulate(S, I,
             {false, IsLoad, bit(I, 10), bits(I, 11, 10) == 1, IsWhole,
              signExtend(bits(I, 20, 12), 9)});
  } else if ((I & 0x3b000000) == 0x39000000) { // ldr, str: 12 scaled bits
    simulate(S, I,
             {false, IsLoad, false, false, IsWhole,
              static_cast<int32_t>(bits(I, 21, 10) * 8)});
  } else if (Rd == Sp && ((I & 0xbfe00000) == 0x8b200000 ||  // add, sub
                          (I & 0xff800000) == 0x92000000 ||  // and
                          (I & 0xffa0f000) == 0x04205000)) { // addvl, addpl
    S.clobber(Sp);
  }
}

void branchToRegister(Scanner &S, uint32_t I, Word At) {
  constexpr uint32_t PushX16AndLr = 0xa9bf7bf0;
  unsigned Target = bits(I, 9, 5);
  if (bits(I, 22, 21) == 1)
    return S.call(0);
  if (bits(I, 22, 21) == 2) // ret, or retaa and retab with no register
    return S.returnTo(S.Frame[Target == ZeroOrSp ? Lr : Target]);
  if (Target != 16 && Target != 17)
    return S.jumpTo(S.Frame[Target]);
  // A PLT stub or a veneer. The first stub leaves two words for the loader.
  if (Cursor(S.Code, At - 16).read<uint32_t>() == PushX16AndLr)
    S.Frame.add(Sp, 16);
  S.tailCall();
}

} // namespace

void decode(Scanner &S) {
  Word At = S.Pc;
  auto I = Cursor(S.Code, At).read<uint32_t>();
  S.Pc += 4;
  auto Target = [&](unsigned High, unsigned Low) {
    return At + signExtend(bits(I, High, Low), High - Low + 1) * 4;
  };
  bool IsTrap = I >> 16 == 0 || (I >> 24 == 0xd4 && bits(I, 23, 21));
  if (IsTrap)
    S.abandon();
  else if (I >> 26 == 0x05) // b
    S.Pc = Target(25, 0);
  else if (I >> 26 == 0x25) // bl
    S.call(Target(25, 0));
  else if (I >> 24 == 0x54 || bits(I, 30, 25) == 0x1a) // b.cond, cbz
    S.Pc = S.choose() ? Target(23, 5) : S.Pc;
  else if (bits(I, 30, 25) == 0x1b) // tbz
    S.Pc = S.choose() ? Target(18, 5) : S.Pc;
  else if (I >> 25 == 0x6b)
    branchToRegister(S, I, At);
  else
    simulateData(S, I);
}

} // namespace fpchain::unwind::aarch64
