// What AArch64's instructions do to sp, x29, x30 and the stack.
#include "AArch64/Passes.h"
#include "Frame/Analysis.h"

#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

/// Loads and stores at a constant from their base. The names are regular:
/// STPXpre is the operation, the kind of register and the addressing mode. The
/// operands are the updated base if there is one, the data, the base and the
/// offset.
static bool decodeAccess(const MachineInstr &MI, StringRef Name, Step &S) {
  if (!Name.consume_front("LD") && !Name.consume_front("ST"))
    return false;
  bool Pair = Name.consume_front("P");
  if ((!Pair && !Name.consume_front("UR") && !Name.consume_front("R")) ||
      Name.empty())
    return false;
  size_t Kind = StringRef("WSXDQ").find(Name.front());
  StringRef Mode = Name.drop_front();
  bool Updates = Mode == "pre" || Mode == "post";
  if (Kind == StringRef::npos || (!Updates && Mode != "i" && Mode != "ui"))
    return false;
  int Count = Pair ? 2 : 1;
  const MachineOperand &Immediate = MI.getOperand(Updates + Count + 1);
  if (!Immediate.isImm())
    return false;

  Register Base = MI.getOperand(Updates + Count).getReg();
  int64_t Width = 4 << Kind / 2;
  int64_t Bytes = Immediate.getImm() * (Pair || Mode == "ui" ? Width : 1);
  for (int K : seq(Count)) {
    Register Data = MI.getOperand(Updates + K).getReg();
    int64_t Offset = (Mode == "post" ? 0 : Bytes) + K * Width;
    if (MI.mayStore())
      S.store(Base, Offset, Width, S.value(Data));
    else
      S.load(Data, Base, Offset);
  }
  S.add(Base, Base, Updates ? Bytes : 0);
  return true;
}

/// Whether the result is, for the chain, what the register held before.
static bool keepsValue(const MachineInstr &MI, StringRef Name, const ISA &I) {
  // Objective-C's runtime looks for `mov x29, x29` after a call.
  if (Name == "ORRXrs" && MI.getOperand(0).getReg() == I.FP)
    return MI.getOperand(1).getReg() == I.XZR &&
           MI.getOperand(2).getReg() == I.FP && !MI.getOperand(3).getImm();
  // The hardening's mask is all ones, except on a path that never retires.
  if (Name == "ANDXrs")
    return MI.getOperand(0).getReg() == MI.getOperand(1).getReg() &&
           MI.getOperand(2).getReg() == I.Taint &&
           MI.getMF()->getFunction().hasFnAttribute(
               Attribute::SpeculativeLoadHardening);
  return (Name.starts_with("PAC") || Name.starts_with("AUT") ||
          Name.starts_with("PAUTH_")) &&
         MI.definesRegister(I.LR, nullptr);
}

namespace {
class AArch64Decoder final : public Decoder {
public:
  AArch64Decoder(const ISA &I, ArrayRef<MCRegister> Registers)
      : Decoder(I.TM, Registers, I.SP, I.LR), I(I) {}

  void decode(const MachineInstr &MI, Step &S) const override {
    if (std::optional<int64_t> Addend = I.addendOf(MI))
      return S.add(MI.getOperand(0).getReg(), MI.getOperand(1).getReg(),
                   *Addend);
    // An epilogue begins by saying where sp is. Its reloads are held to that.
    if (const MCCFIInstruction *CFI = directiveOf(MI);
        CFI && CFI->getOperation() == MCCFIInstruction::OpDefCfa &&
        CFI->getRegister() == Dwarf[SP] && !S.value(I.SP).address())
      return S.write(I.SP, {Symbolic::Stack, -CFI->getOffset()});
    StringRef Name = I.nameOf(MI);
    if (is_contained({"PACIASP", "PACIBSP", "AUTIASP", "AUTIBSP"}, Name)) {
      S.State.Signed = Name.starts_with("PAC");
      S.Changed = true;
    }
    if (!decodeAccess(MI, Name, S) && !keepsValue(MI, Name, I))
      S.clobber();
    if (MI.isCall() && !MI.isReturn() && S.Frame.CalleesMayPop)
      S.write(I.SP, {});
  }

  bool followsSigning(const MachineFunction &MF) const override {
    const Function &F = MF.getFunction();
    // The last two sign or check by other instructions.
    return F.hasFnAttribute("sign-return-address") &&
           !F.hasFnAttribute("branch-protection-pauth-lr") &&
           !guaranteesTailCalls(F.getCallingConv(), I.TM);
  }

private:
  const ISA &I;
};
} // namespace

std::unique_ptr<Decoder> aarch64::createDecoder(const ISA &I) {
  return std::make_unique<AArch64Decoder>(I, ArrayRef({I.SP, I.FP, I.LR}));
}

std::unique_ptr<Decoder> aarch64::createWideDecoder(const ISA &I) {
  SmallVector<MCRegister, 13> Registers{I.SP, I.FP, I.LR};
  for (unsigned N : seq(10U))
    Registers.push_back(I.BasePointer.id() + N);
  auto Wide = std::make_unique<AArch64Decoder>(I, Registers);
  Wide->MaySaveAny = true;
  return Wide;
}
