// Sorts LLVM's opcodes by what they do, and gives the facts of the ABI.
#include "check/targets/x86/X86.h"
#include "../llvm-pass/Compat/Tools.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"

using namespace llvm;

namespace fpchain::check::x86 {
namespace {

Action actionOf(StringRef Name, StringRef Mnemonic, StringRef Form) {
  // APX's three-operand and flagless forms have other operand lists.
  if (Form.contains("_N") && !Form.contains("_NOREX") && !Form.contains("_NT"))
    return Action::Generic;
  if (Name.starts_with("PUSH2") || Name.starts_with("POP2"))
    return Name[1] == 'U' ? Action::PushPair : Action::PopPair;
  // Segment, control and debug registers, and absolute addresses.
  if (Mnemonic == "MOV" && Form.find_first_of("scdo") != StringRef::npos)
    return Action::Generic;
  return compat::StringSwitch<Action>(Mnemonic)
      .Cases({"NOOP", "NOOPW", "NOOPL", "NOOPQ"}, Action::Padding)
      .Cases({"TRAP", "UD", "HLT", "IRET", "LRET", "LRETI", "SYSRET", "SYSEXIT",
              "FARJMP", "UIRET"},
             Action::Trap)
      .Case("INT", Name == "INT3" ? Action::Breakpoint : Action::SystemCall)
      .Cases({"SYSCALL", "SYSENTER"}, Action::SystemCall)
      .Cases({"JMP", "JMP_"}, Action::Jump)
      .Case("JCC_", Action::ConditionalJump)
      .Cases({"JCXZ", "JECXZ", "JRCXZ", "LOOP", "LOOPE", "LOOPNE", "XBEGIN_"},
             Action::OpaqueJump)
      .Cases({"CALL", "CALLpcrel"}, Action::Call)
      .Cases({"RET", "RETI"}, Action::Return)
      .Cases({"PUSH", "PUSHP", "PUSHF"}, Action::Push)
      .Cases({"POP", "POPP", "POPF"}, Action::Pop)
      .Case("PUSHA", Action::PushAll)
      .Case("POPA", Action::PopAll)
      .Case("ENTER", Action::Enter)
      .Case("LEAVE", Action::Leave)
      .Case("MOV", Action::Move)
      .Case("MOVSX", Action::SignExtend)
      .Case("MOVZX", Action::ZeroExtend)
      .Case("CDQE", Action::ExtendAX)
      .Case("LEA", Action::LoadAddress)
      .Case("XCHG", Action::Exchange)
      .Case("ADD", Action::Add)
      .Case("SUB", Action::Subtract)
      .Case("AND", Action::And)
      .Case("OR", Action::Or)
      .Case("XOR", Action::Xor)
      .Case("SHL", Form == "ri" ? Action::ShiftLeft : Action::Generic)
      .Case("CMP", Action::Compare)
      .Default(Action::Generic);
}

Opcode describe(StringRef Name, const MCInstrDesc &Desc) {
  StringRef Mnemonic = Name.take_until(isDigit);
  StringRef Form = Name.drop_front(Mnemonic.size());
  unsigned Bits = 0;
  Form.consumeInteger(10, Bits);
  if (Name == "LEA64_32r")
    Bits = 32;

  Opcode Op;
  Op.What = actionOf(Name, Mnemonic, Form);
  Op.Bytes = Bits <= 64 && isPowerOf2_32(Bits) ? Bits / 8 : 0;
  Op.SourceBytes = Form.contains("32") ? 4 : Form.contains("16") ? 2 : 1;
  Op.OnAX = Form.starts_with("i") || Form == "ar";
  if (Op.What == Action::LoadAddress)
    Op.Memory = 1;
  for (unsigned I = 0; Op.Memory < 0 && I < Desc.getNumOperands(); ++I)
    if (Desc.operands()[I].OperandType == MCOI::OPERAND_MEMORY) {
      // String instructions have shorter references, to rsi and rdi.
      if (I + MemoryOperands <= Desc.getNumOperands())
        Op.Memory = I;
      break;
    }
  if (Op.What == Action::Generic && Desc.mayStore()) {
    bool WholeVector = Name.contains("MOVAP") || Name.contains("MOVUP") ||
                       Name.contains("MOVDQ") || Name.contains("MOVNTDQ");
    if (WholeVector)
      Op.Bytes = Name.contains("Zmr")                            ? 64
                 : Name.contains("Ymr") || Name.contains("Z256") ? 32
                                                                 : 16;
    Op.Bytes = std::max<unsigned>(Op.Bytes, 1);
    // A mask selects elements as an index does, so the bytes are not known.
    if (Name.ends_with("k") || Name.contains("MASKMOV"))
      Op.Memory = -1;
  }
  return Op;
}

std::vector<std::string> registerNames() {
  std::vector<std::string> Names = {"RAX", "RCX", "RDX", "RBX",
                                    "RSP", "RBP", "RSI", "RDI"};
  while (Names.size() < 32)
    Names.push_back("R" + utostr(Names.size()));
  return Names;
}

} // namespace

X86::X86(const targets::Architecture &Row)
    : Target(Row), Set(Row.Triple, "", registerNames(), "EFLAGS"),
      Opcodes(Set.describeOpcodes(describe)) {
  bool Is64Bit = WordBytes == 8;
  if (Is64Bit)
    Name = "x86-64";
  RedZoneBytes = Is64Bit ? 128 : 0;
  StackPointer = SP;
  FrameRegister = BP;
  DwarfStackPointer = Is64Bit ? 7 : 4;
  ResultRegisters = 0b101;                           // ax, dx
  CallerSavedRegisters = Is64Bit ? 0xffff0fc7 : 0x7; // not bx, sp, bp, r12-r15
  RelativeRelocation = Is64Bit ? uint32_t(ELF::R_X86_64_RELATIVE)
                               : uint32_t(ELF::R_386_RELATIVE);
}

void X86::relocate(const Relocation &R, Image &) const {
  if (WordBytes == 4) {
    switch (R.Type) {
    case ELF::R_386_32:
      return R.write(4, R.Symbol);
    case ELF::R_386_PC32:
    case ELF::R_386_PLT32:
      return R.write(4, R.Symbol - R.Place);
    case ELF::R_386_GOTOFF:
      return R.write(4, R.Symbol - R.GlobalOffsetTable);
    case ELF::R_386_GOTPC:
      return R.write(4, R.GlobalOffsetTable - R.Place);
    default:
      return;
    }
  }
  switch (R.Type) {
  case ELF::R_X86_64_64:
    return R.write(8, R.Symbol);
  case ELF::R_X86_64_32:
  case ELF::R_X86_64_32S:
    return R.write(4, R.Symbol);
  case ELF::R_X86_64_PC32:
  case ELF::R_X86_64_PLT32:
    return R.write(4, R.Symbol - R.Place);
  case ELF::R_X86_64_PC64:
    return R.write(8, R.Symbol - R.Place);
  case ELF::R_X86_64_GOTOFF64:
    return R.write(8, R.Symbol - R.GlobalOffsetTable);
  case ELF::R_X86_64_GOTPC64:
    return R.write(8, R.GlobalOffsetTable - R.Place);
  case ELF::R_X86_64_GOTPC32:
  case ELF::R_X86_64_GOTPCREL:
  case ELF::R_X86_64_GOTPCRELX:
  case ELF::R_X86_64_REX_GOTPCRELX:
  case ELF::R_X86_64_CODE_4_GOTPCRELX:
  case ELF::R_X86_64_CODE_4_GOTTPOFF:
  case ELF::R_X86_64_CODE_6_GOTTPOFF:
  case ELF::R_X86_64_GOTTPOFF:
  case ELF::R_X86_64_TLSGD:
  case ELF::R_X86_64_TLSLD:
  case ELF::R_X86_64_GOTPC32_TLSDESC:
    return R.write(4, R.GlobalOffsetTable - R.Place);
  default:
    return;
  }
}

} // namespace fpchain::check::x86

const fpchain::check::Target &
fpchain::check::targetOfX86(const targets::Architecture &Row) {
  if (Row.Bits == 64) {
    static const x86::X86 Wide(Row);
    return Wide;
  }
  static const x86::X86 Narrow(Row);
  return Narrow;
}
