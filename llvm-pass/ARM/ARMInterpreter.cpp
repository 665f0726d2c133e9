// The effect of one instruction on the symbolic state.
#include "ARM/ARMFrameState.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/IR/Constants.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// Operand 0 is the result of those before List.
enum class Interpreter::Operation : uint8_t {
  Move,      ///< A
  AddImm,    ///< A + Scale * B
  AddReg,    ///< A + Scale * B
  Negate,    ///< -A
  ShiftLeft, ///< A << B
  SetImm,    ///< B
  SetTop,    ///< A, with B in the upper half
  Literal,   ///< constant pool entry A
  LoadSP,    ///< [sp + Scale * B]
  List,      ///< registers from B on, each moving base A by Scale
  Pre,       ///< the registers before base A, which first moves by B
  Post,      ///< the same, but the base moves afterwards
  PostMode2  ///< the same, with a sign bit above twelve bits of offset
};

Interpreter::Interpreter(const ISA &I)
    : I(I), PoolEntry(I.named("CONSTPOOL_ENTRY")) {
  auto Add = [&](Form How, std::initializer_list<StringRef> Names) {
    for (StringRef Name : Names)
      Forms.try_emplace(I.named(Name), How);
  };
  using O = Operation;
  Add({O::Move, 1, 0, 0}, {"MOVr", "MOVr_TC", "t2MOVr", "tMOVr", "tMOVSr"});
  Add({O::AddImm, 1, 2, 1},
      {"ADDri", "t2ADDri", "t2ADDri12", "t2ADDspImm", "t2ADDspImm12"});
  Add({O::AddImm, 1, 2, -1},
      {"SUBri", "t2SUBri", "t2SUBri12", "t2SUBspImm", "t2SUBspImm12"});
  Add({O::AddImm, 1, 2, 4}, {"tADDspi", "tADDrSPi"});
  Add({O::AddImm, 1, 2, -4}, {"tSUBspi"});
  Add({O::AddImm, 2, 3, 1}, {"tADDi3", "tADDi8"});
  Add({O::AddImm, 2, 3, -1}, {"tSUBi3", "tSUBi8"});
  // Thumb-1 builds the size of a large frame in a register.
  Add({O::AddReg, 1, 2, 1}, {"tADDhirr", "tADDspr", "tADDrSP"});
  Add({O::AddReg, 2, 3, 1}, {"tADDrr"});
  Add({O::AddReg, 2, 3, -1}, {"tSUBrr"});
  Add({O::Negate, 2, 0, 0}, {"tRSB"});
  Add({O::ShiftLeft, 2, 3, 0}, {"tLSLri"});
  Add({O::SetImm, 0, 1, 0}, {"t2MOVi16"});
  Add({O::SetImm, 0, 2, 0}, {"tMOVi8"});
  Add({O::SetTop, 1, 2, 0}, {"t2MOVTi16"});
  Add({O::Literal, 1, 0, 0}, {"tLDRpci"});
  Add({O::LoadSP, 1, 2, 4}, {"tLDRspi"});
  // These three have no base operand.
  Add({O::List, 0, 2, -4}, {"tPUSH"});
  Add({O::List, 0, 2, 4}, {"tPOP", "tPOP_RET"});
  // The load/store optimizer folds changes of sp into ordinary accesses too.
  Add({O::List, 1, 4, -4}, {"STMDB_UPD", "t2STMDB_UPD", "LDMDB_UPD",
                            "t2LDMDB_UPD", "VSTMSDB_UPD", "VLDMSDB_UPD"});
  Add({O::List, 1, 4, 4},
      {"LDMIA_UPD", "LDMIA_RET", "t2LDMIA_UPD", "t2LDMIA_RET", "STMIA_UPD",
       "t2STMIA_UPD", "VLDMSIA_UPD", "VSTMSIA_UPD"});
  Add({O::List, 1, 4, -8}, {"VSTMDDB_UPD", "VLDMDDB_UPD"});
  Add({O::List, 1, 4, 8}, {"VLDMDIA_UPD", "VSTMDIA_UPD"});
  Add({O::Pre, 2, 3, 0},
      {"STR_PRE_IMM", "LDR_PRE_IMM", "t2STR_PRE", "t2LDR_PRE"});
  Add({O::Pre, 3, 4, 0}, {"t2STRD_PRE", "t2LDRD_PRE"});
  Add({O::Post, 2, 3, 0}, {"t2STR_POST", "t2LDR_POST"});
  Add({O::Post, 3, 4, 0}, {"t2STRD_POST", "t2LDRD_POST"});
  Add({O::PostMode2, 2, 4, 0}, {"STR_POST_IMM", "LDR_POST_IMM"});

  const MCRegisterInfo &MRI = *I.TM.getMCRegisterInfo();
  for (auto [N, Reg] : enumerate(SavedVFP))
    Reg = *MRI.getLLVMRegNum(DwarfD8 + N, /*isEH=*/false);
  CoreRegistersIn.resize(MRI.getNumRegs());
  for (auto [N, Reg] : enumerate(I.R))
    for (MCRegister Super : MRI.superregs_inclusive(Reg))
      CoreRegistersIn[Super.id()] |= 1U << N;
}

int Interpreter::numberOf(Register Reg) const {
  const auto *Found = find(SavedVFP, MCRegister(Reg.id()));
  return Found == SavedVFP.end() ? I.numberOf(Reg)
                                 : D8Number + (Found - SavedVFP.begin());
}

static Symbolic plus(Symbolic Value, int64_t Offset) {
  if (Offset == 0)
    return Value;
  if (Value.What == Symbolic::Unknown || Value.What == Symbolic::Entry)
    return {};
  return {Value.What, static_cast<int32_t>(Value.N + Offset)};
}

class Interpreter::Step {
public:
  Step(const Interpreter &Machine, const Frame &F, uint32_t Saves,
       const MachineInstr &MI, FrameState &S)
      : Machine(Machine), F(F), Saves(Saves), MI(MI), S(S),
        FP(F.Record.dwarf_register) {}

  const char *run() {
    if (MI.isMetaInstruction())
      apply(Note::on(MI));
    else if (!applyForm())
      clobber();
    if (S.Regs[SPNumber].What == Symbolic::Stack)
      releaseBelow(S.Regs[SPNumber].N);
    return Problem;
  }

private:
  int number(unsigned Operand) const {
    return Machine.numberOf(MI.getOperand(Operand).getReg());
  }

  Symbolic value(unsigned Operand) const {
    const MachineOperand &MO = MI.getOperand(Operand);
    if (MO.isImm())
      return {Symbolic::Constant, static_cast<int32_t>(MO.getImm())};
    int N = MO.isReg() ? number(Operand) : -1;
    return N >= 0 && N <= LRNumber ? S.Regs[N] : Symbolic();
  }

  Symbolic load(Symbolic Address) const {
    if (Address.What == Symbolic::Stack)
      for (int N = 0; N != D8Number; ++N)
        if (S.Slots[N] == Address.N)
          return {Symbolic::Entry, N};
    return {};
  }

  /// Once pools are placed, a load names the label of an entry.
  Symbolic literal(const MachineOperand &Label) const {
    for (const MachineBasicBlock &MBB : F.MF)
      for (const MachineInstr &Entry : MBB) {
        if (Entry.getOpcode() != Machine.PoolEntry)
          break;
        if (!Label.isCPI() || Entry.getOperand(0).getImm() != Label.getIndex())
          continue;
        const MachineConstantPoolEntry &Pooled =
            F.MF.getConstantPool()
                ->getConstants()[Entry.getOperand(1).getIndex()];
        if (!Pooled.isMachineConstantPoolEntry())
          if (const auto *Int = dyn_cast<ConstantInt>(Pooled.Val.ConstVal))
            return {Symbolic::Constant,
                    static_cast<int32_t>(Int->getSExtValue())};
        return {};
      }
    return {};
  }

  Symbolic compute(Form How) const {
    if (How.What == Operation::Literal)
      return literal(MI.getOperand(How.A));
    Symbolic A = value(How.A), B = value(How.B);
    bool KnowsA = A.What == Symbolic::Constant;
    bool KnowsB = B.What == Symbolic::Constant;
    auto Number = [](bool Known, uint32_t N) {
      return Known ? Symbolic{Symbolic::Constant, static_cast<int32_t>(N)}
                   : Symbolic();
    };
    uint32_t X = A.N, Y = B.N;
    switch (How.What) {
    case Operation::Move:
      return A;
    case Operation::Negate:
      return Number(KnowsA, -X);
    case Operation::ShiftLeft:
      return Number(KnowsA, X << Y % 32);
    case Operation::SetImm:
      return Number(KnowsB, Y);
    case Operation::SetTop:
      return Number(KnowsA && KnowsB, (X & 0xffff) | Y << 16);
    case Operation::LoadSP:
      return KnowsB ? load(plus(A, How.Scale * B.N)) : Symbolic();
    default:
      if (KnowsB)
        return plus(A, int64_t{How.Scale} * B.N);
      return KnowsA && How.Scale > 0 ? plus(B, A.N) : Symbolic();
    }
  }

  bool applyForm() {
    auto Found = Machine.Forms.find(MI.getOpcode());
    if (Found == Machine.Forms.end())
      return false;
    Form How = Found->second;
    if (How.What < Operation::List) {
      write(number(0), compute(How));
      return true;
    }
    if (How.A && number(How.A) != SPNumber)
      return false;
    if (How.What == Operation::List) {
      int Count = MI.getNumExplicitOperands() - How.B;
      transfer(How.B, Count, std::abs(How.Scale), Count * How.Scale,
               /*MovesFirst=*/How.Scale < 0);
      return true;
    }
    int64_t Offset = MI.getOperand(How.B).getImm();
    if (How.What == Operation::PostMode2)
      Offset = (Offset & 0xfff) * (Offset & 0x1000 ? -1 : 1);
    transfer(MI.mayStore() ? 1 : 0, How.A - 1, 4, Offset,
             /*MovesFirst=*/How.What == Operation::Pre);
    return true;
  }

  /// Loads or stores \p Count operands at sp, and moves it by \p Delta.
  void transfer(unsigned First, int Count, int Width, int64_t Delta,
                bool MovesFirst) {
    Symbolic &SP = S.Regs[SPNumber];
    // An epilogue that trusts sp after a change that was not followed tells
    // where sp is, as the function would not work otherwise.
    if (SP.What == Symbolic::Unknown && S.Link == Chain::Own && S.Slots[FP] &&
        MI.getFlag(MachineInstr::FrameDestroy) && !MovesFirst)
      for (int K = 0; K != Count; ++K)
        if (number(First + K) == FP)
          SP = {Symbolic::Stack, *S.Slots[FP] - K * Width};

    Symbolic Start = MovesFirst ? plus(SP, Delta) : SP;
    for (int K = 0; K != Count; ++K) {
      Symbolic Address = plus(Start, K * Width);
      if (!MI.mayStore())
        write(number(First + K), load(Address));
      else if (Address.What == Symbolic::Stack)
        save(First + K, Address.N);
    }
    SP = plus(SP, Delta);
  }

  void save(unsigned Operand, int32_t Offset) {
    if (MI.getOperand(Operand).isUndef())
      return;
    int N = number(Operand);
    if (N < D8Number) {
      Symbolic Stored = value(Operand);
      N = Stored.What == Symbolic::Entry ? Stored.N : -1;
    }
    if (N >= 0 && (Saves >> N & 1) && !S.Slots[N])
      S.Slots[N] = Offset;
  }

  /// A signal handler may overwrite anything below sp.
  void releaseBelow(int32_t SP) {
    if (!Problem && S.Link == Chain::Own &&
        S.OwnFP + F.Record.previous_fp_offset < SP)
      Problem = "the record is left below the stack pointer";
    for (std::optional<int32_t> &Slot : S.Slots)
      if (Slot && *Slot < SP)
        Slot.reset();
  }

  void clobber() {
    uint32_t Written = 0;
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isRegMask()) {
        for (int N = 0; N <= LRNumber; ++N)
          Written |= static_cast<uint32_t>(MO.clobbersPhysReg(F.I.R[N])) << N;
      } else if (MO.isReg() && MO.isDef()) {
        uint32_t Regs = Machine.CoreRegistersIn[MO.getReg().id()];
        // setjmp and its kin only pretend to, so that the register gets saved.
        if (MO.isImplicit() && !MI.isInlineAsm())
          Regs &= ~(1U << FP);
        Written |= Regs;
      }
    }
    if (MI.isCall() || MI.isInlineAsm())
      Written &= ~(1U << SPNumber);
    if (MI.isReturn() && MI.isCall())
      return;
    for (int N = 0; Written >> N; ++N)
      if (Written >> N & 1)
        write(N, {});
  }

  void write(int N, Symbolic Value) {
    if (N < 0 || N > LRNumber)
      return;
    S.Regs[N] = Value;
    if (N != FP || S.Link == Chain::Lent)
      return;
    if (S.Jump.What == Note::Jump)
      return jump();
    if (Value == Symbolic{Symbolic::Entry, FP}) {
      S.Link = Chain::Callers;
    } else if (Value.What != Symbolic::Stack) {
      Problem = "the frame register is overwritten";
    } else if (S.Slots[FP] != Value.N + F.Record.previous_fp_offset ||
               S.Slots[LRNumber] != Value.N + F.Record.return_address_offset) {
      Problem = "the frame register is pointed at what is not a whole record";
    } else {
      S.Link = Chain::Own;
      S.OwnFP = Value.N;
      S.HadRecord = true;
    }
  }

  /// From here on, it is as if the function had been called by its target.
  void jump() {
    Note Jump = S.Jump;
    S = {};
    S.HadRecord = true;
    S.Regs[FP] = {Symbolic::Entry, FP};
    S.Regs[Jump.A] = {Symbolic::Stack, 0};
    S.Regs[Jump.B] = {Symbolic::Entry, LRNumber};
  }

  void apply(Note N) {
    Symbolic &SP = S.Regs[SPNumber];
    if (N.What == Note::CalleePopped) {
      SP = plus(SP, N.A);
    } else if (N.What == Note::Jump) {
      S.Jump = N;
    } else if (N.What == Note::Lent && S.Link == Chain::Own) {
      S.Link = Chain::Lent;
      if (SP.What != Symbolic::Stack)
        SP = {Symbolic::Parked, 0};
    } else if (N.What == Note::Returned && S.Link == Chain::Lent) {
      S.Link = Chain::Own;
      S.Regs[FP] = {Symbolic::Stack, S.OwnFP};
      if (SP.What == Symbolic::Parked)
        SP = {};
    }
  }

  const Interpreter &Machine;
  const Frame &F;
  const uint32_t Saves;
  const MachineInstr &MI;
  FrameState &S;
  const int FP;
  const char *Problem = nullptr;
};

const char *Interpreter::step(const Frame &F, uint32_t Saves,
                              const MachineInstr &MI, FrameState &State) const {
  return Step(*this, F, Saves, MI, State).run();
}
