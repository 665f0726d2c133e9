// The three instruction sets of 32-bit ARM, and the few instructions that the
// rest of this folder writes in them.
#ifndef FPCHAIN_ARM_ISA_H
#define FPCHAIN_ARM_ISA_H

#include "fpchain/abi.h"
#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include <array>

namespace fpchain::arm {

enum class InstructionSet : uint8_t { ARM, Thumb1, Thumb2 };

/// The condition code of an instruction that is not predicated.
constexpr int Always = 14;

/// What is looked up by name, once for each pipeline.
struct ISA {
  explicit ISA(const llvm::TargetMachine &TM);

  InstructionSet instructionSetOf(const llvm::MCSubtargetInfo &STI) const;

  /// 0 to 15, or -1 for what is not a core register.
  int numberOf(llvm::Register Reg) const;

  /// The operand at which the list of a push or pop of core registers begins,
  /// or zero for any other instruction.
  unsigned firstListed(const llvm::MachineInstr &MI) const;

  auto listOf(llvm::MachineInstr &MI) const {
    unsigned First = firstListed(MI);
    return drop_begin(MI.explicit_operands(),
                      First ? First : MI.getNumExplicitOperands());
  }

  unsigned named(llvm::StringRef Opcode) const;

  const llvm::TargetMachine &TM;
  std::array<llvm::MCRegister, 16> R;
  llvm::MCRegister IP, SP, LR, PC, CPSR;

#define FPCHAIN_OPCODE(Name) const unsigned Name = named(#Name)
  FPCHAIN_OPCODE(ADDri);
  FPCHAIN_OPCODE(BX);
  FPCHAIN_OPCODE(LDMIA_RET);
  FPCHAIN_OPCODE(LDMIA_UPD);
  FPCHAIN_OPCODE(LDR_POST_IMM);
  FPCHAIN_OPCODE(LDRi12);
  FPCHAIN_OPCODE(MOVr);
  FPCHAIN_OPCODE(STMDB_UPD);
  FPCHAIN_OPCODE(STR_PRE_IMM);
  FPCHAIN_OPCODE(STRi12);
  FPCHAIN_OPCODE(SUBri);
  FPCHAIN_OPCODE(t2ADDri);
  FPCHAIN_OPCODE(t2LDMIA_RET);
  FPCHAIN_OPCODE(t2LDMIA_UPD);
  FPCHAIN_OPCODE(t2LDR_POST);
  FPCHAIN_OPCODE(t2LDRi12);
  FPCHAIN_OPCODE(t2STMDB_UPD);
  FPCHAIN_OPCODE(t2STR_PRE);
  FPCHAIN_OPCODE(t2STRi8);
  FPCHAIN_OPCODE(t2SUBri);
  FPCHAIN_OPCODE(tADDspi);
  FPCHAIN_OPCODE(tBX);
  FPCHAIN_OPCODE(tLDRi);
  FPCHAIN_OPCODE(tLDRspi);
  FPCHAIN_OPCODE(tMOVr);
  FPCHAIN_OPCODE(tPOP);
  FPCHAIN_OPCODE(tPOP_RET);
  FPCHAIN_OPCODE(tPUSH);
  FPCHAIN_OPCODE(tSTRspi);
  FPCHAIN_OPCODE(tSUBspi);
  FPCHAIN_OPCODE(Int_eh_sjlj_dispatchsetup);
  FPCHAIN_OPCODE(Int_eh_sjlj_longjmp);
  FPCHAIN_OPCODE(tInt_eh_sjlj_longjmp);
  FPCHAIN_OPCODE(BL_PUSHLR);
  FPCHAIN_OPCODE(tBL_PUSHLR);
#undef FPCHAIN_OPCODE

private:
  unsigned ThumbFeature, Thumb2Feature;
};

/// A function, with the record that it must have and the one that LLVM builds.
///
/// LLVM's frame register always points at the saved copy of itself, and is r11
/// in ARM state outside Apple's systems. Where the layout differs in either
/// way, the function is compiled LLVM's way and translated after frame layout.
struct Frame {
  Frame(llvm::MachineFunction &MF, const ISA &I, fpchain_layout Layout);

  /// Whether r7 and r11 stand for each other until the frame is laid out.
  bool isSwapped() const { return FP != StockFP; }
  /// How far above LLVM's frame pointer the real one lies, in bytes.
  int bias() const { return -Record.previous_fp_offset; }

  bool isThumb1() const { return Set == InstructionSet::Thumb1; }

  llvm::LiveRegUnits liveBefore(const llvm::MachineInstr &MI) const;
  llvm::LiveRegUnits liveAfter(const llvm::MachineInstr &MI) const;

  llvm::MachineFunction &MF;
  const ISA &I;
  const llvm::TargetInstrInfo &TII;
  const llvm::TargetRegisterInfo &TRI;
  const fpchain_layout Layout;
  const fpchain_layout_info Record;
  const InstructionSet Set;
  const llvm::MCRegister FP, StockFP;
};

/// Writes instructions in the function's instruction set, leaving the flags
/// alone. Offsets are small multiples of four.
class Emitter {
public:
  static Emitter before(const Frame &F, llvm::MachineInstr &MI);
  static Emitter after(const Frame &F, llvm::MachineInstr &MI);

  /// Marks what follows as part of the prologue or the epilogue.
  Emitter &flagged(uint32_t MIFlags);

  void move(llvm::Register To, llvm::Register From);
  /// Thumb-1 can only adjust sp, and Thumb-2 can only add to sp from sp.
  void add(llvm::Register To, llvm::Register From, int Offset);
  void load(llvm::Register To, llvm::Register Base, int Offset);
  /// Thumb-1 stores only above sp, and Thumb-2 only below its base.
  void store(llvm::Register From, llvm::Register Base, int Offset);
  /// The registers are in ascending order. Popping pc returns.
  void push(llvm::ArrayRef<llvm::Register> Regs);
  llvm::MachineInstr &pop(llvm::ArrayRef<llvm::Register> Regs);
  void branchTo(llvm::Register Address);

  // Facts that the instructions do not show, left among them for the decoder.
  // They are spelled as call-frame directives that LLVM's own prologues never
  // use, because those have no size, stay in place and are never predicated.
  void barrier();
  /// The call before it raised sp.
  void notePopped(int Bytes);
  /// The next frame pointer is a long jump's, and goes with these.
  void noteJump(llvm::Register SP, llvm::Register PC);

private:
  Emitter(const Frame &F, llvm::MachineInstr &Near,
          llvm::MachineBasicBlock::iterator Where)
      : F(F), I(F.I), MBB(*Near.getParent()), Where(Where),
        Location(Near.getDebugLoc()) {}

  llvm::MachineInstrBuilder build(unsigned Opcode);
  void note(const llvm::MCCFIInstruction &Directive);
  unsigned choose(unsigned ARM, unsigned Thumb2, unsigned Thumb1) const;

  const Frame &F;
  const ISA &I;
  llvm::MachineBasicBlock &MBB;
  llvm::MachineBasicBlock::iterator Where;
  llvm::DebugLoc Location;
  uint32_t Flags = 0;
};

void removeNotes(llvm::MachineFunction &MF);

/// The condition under which \p MI runs.
int conditionOf(const llvm::MachineInstr &MI);

} // namespace fpchain::arm

#endif
