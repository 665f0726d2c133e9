// The part of lifting that all targets share. LLVM decodes the instruction and
// knows which registers it writes. A target spells out only the instructions
// that move addresses; any other just forgets the registers that it writes.
// Opcodes and registers are found by name, as LLVM installs no target headers.
#ifndef FPCHAIN_TOOLS_CHECK_TARGETS_MCLIFTER_H
#define FPCHAIN_TOOLS_CHECK_TARGETS_MCLIFTER_H

#include "check/binary/Image.h"
#include "check/targets/Target.h"

#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"

namespace llvm {
class MCAsmInfo;
class MCContext;
class MCDisassembler;
class MCSubtargetInfo;
class Target;
} // namespace llvm

namespace fpchain::check {

/// LLVM's description of one instruction set. Threads share it.
struct InstructionSet {
  /// Names lists the widest form of each register, in the order of Reg.
  InstructionSet(llvm::StringRef Triple, llvm::StringRef Features,
                 llvm::ArrayRef<std::string> Names, llvm::StringRef FlagsName);
  ~InstructionSet();

  /// Calls Describe with the name and description of each opcode.
  template <class Fn> auto describeOpcodes(Fn Describe) const {
    std::vector<decltype(Describe("", Opcodes->get(0)))> Table;
    Table.reserve(Opcodes->getNumOpcodes());
    for (unsigned I = 0; I < Opcodes->getNumOpcodes(); ++I)
      Table.push_back(Describe(Opcodes->getName(I), Opcodes->get(I)));
    return Table;
  }
  unsigned findRegister(llvm::StringRef Name) const;
  /// The address of each PLT stub in Stubs, and of the slot that it reads.
  std::vector<std::pair<uint64_t, uint64_t>>
  findStubs(const Section &Stubs) const;

  const llvm::Target *Backend;
  std::unique_ptr<llvm::MCRegisterInfo> Registers;
  std::unique_ptr<llvm::MCAsmInfo> Syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> Subtarget;
  std::unique_ptr<llvm::MCInstrInfo> Opcodes;
  std::vector<Reg> Tracked;       ///< By LLVM's register number.
  std::vector<uint32_t> Overlaps; ///< The same, as sets: some name a pair.
  unsigned Flags;
};

class Decoder {
public:
  explicit Decoder(const InstructionSet &Set);
  ~Decoder();

  /// The size of the instruction, or 0 if Bytes begin with none.
  unsigned decode(llvm::MCInst &, llvm::ArrayRef<uint8_t> Bytes,
                  uint64_t Address) const;
  std::string print(const llvm::MCInst &, uint64_t Address) const;

private:
  const InstructionSet &Set;
  std::unique_ptr<llvm::MCContext> Context;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
};

class MCLifter : public Lifter {
public:
  Instruction lift(uint64_t Pc, std::vector<Operation> &Operations) final;

protected:
  MCLifter(const InstructionSet &Set, const Image &Binary)
      : Set(Set), Binary(Binary) {}

  /// Fills MI and returns its size, or 0.
  virtual unsigned decode(uint64_t Pc) = 0;
  /// Describes MI in Result and through the functions below.
  virtual void liftDecoded() = 0;

  const llvm::MCInstrDesc &description() const {
    return Set.Opcodes->get(MI.getOpcode());
  }
  bool isReg(unsigned I) const {
    return I < MI.getNumOperands() && MI.getOperand(I).isReg();
  }
  Reg reg(unsigned I) const {
    return isReg(I) ? Set.Tracked[MI.getOperand(I).getReg().id()] : Untracked;
  }
  int64_t imm(unsigned I) const {
    bool IsImm = I < MI.getNumOperands() && MI.getOperand(I).isImm();
    return IsImm ? MI.getOperand(I).getImm() : 0;
  }
  llvm::ArrayRef<uint8_t> codeAt(uint64_t Address);

  void combine(Operation::Kind What, Reg Dst, Reg A, Reg B, unsigned Shift = 0,
               int64_t Imm = 0) {
    Out->push_back({What, Dst, A, B, uint8_t(Shift), false, 0, Imm});
  }
  void add(Reg Dst, Reg A, int64_t Imm) {
    combine(Operation::Add, Dst, A, NoReg, 0, Imm);
  }
  void move(Reg Dst, Reg A) { add(Dst, A, 0); }
  void address(Reg Dst, uint64_t Address) {
    combine(Operation::Address, Dst, NoReg, NoReg, 0, Address);
  }
  void mask(Reg Dst, Reg A, int64_t Imm) {
    combine(Operation::Mask, Dst, A, NoReg, 0, Imm);
  }
  void compare(Reg A, int64_t Imm) {
    combine(Operation::Compare, Untracked, A, NoReg, 0, Imm);
  }
  void forget(Reg Dst) { combine(Operation::Forget, Dst, NoReg, NoReg); }
  void extend(Reg Dst, Reg A, unsigned Bytes, bool Signed = false) {
    Out->push_back(
        {Operation::Extend, Dst, A, NoReg, 0, Signed, uint16_t(Bytes), 0});
  }
  void load(Reg Dst, Reg Base, int64_t Offset, unsigned Bytes,
            bool Signed = false) {
    Out->push_back({Operation::Load, Dst, Base, NoReg, 0, Signed,
                    uint16_t(Bytes), Offset});
  }
  void store(Reg Value, Reg Base, int64_t Offset, unsigned Bytes) {
    Out->push_back({Operation::Store, Untracked, Base, Value, 0, false,
                    uint16_t(Bytes), Offset});
  }
  /// Forgets every register that LLVM says MI writes.
  void forgetResults();

  void transfer(Flow Control, uint64_t TargetPc) {
    Result.Control = Control;
    Result.Target = Binary.Arch->wrap(TargetPc);
  }
  void transferVia(Flow Control, Reg Via) {
    Result.Control = Control;
    Result.Via = Via;
  }

  const InstructionSet &Set;
  const Image &Binary;
  llvm::MCInst MI;
  Instruction Result;

private:
  std::vector<Operation> *Out = nullptr;
  const Section *LastSection = nullptr;
};

} // namespace fpchain::check

#endif
