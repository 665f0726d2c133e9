#include "check/targets/MCLifter.h"
#include "../llvm-pass/Compat/Tools.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include <mutex>

using namespace llvm;

namespace fpchain::check {

InstructionSet::InstructionSet(StringRef TripleName, StringRef Features,
                               ArrayRef<std::string> Names,
                               StringRef FlagsName) {
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    InitializeAllTargetInfos();
    InitializeAllTargetMCs();
    InitializeAllDisassemblers();
  });
  Triple TheTriple(TripleName);
  std::string Problem;
  Backend = TargetRegistry::lookupTarget(TheTriple, Problem);
  if (!Backend)
    reportFatalUsageError(Twine(Problem));
  const auto &Spelled = compat::forFactory(TheTriple);
  Registers.reset(Backend->createMCRegInfo(Spelled));
  Syntax.reset(Backend->createMCAsmInfo(*Registers, Spelled, {}));
  Subtarget.reset(Backend->createMCSubtargetInfo(Spelled, "", Features));
  Opcodes.reset(Backend->createMCInstrInfo());
  Flags = findRegister(FlagsName);

  Tracked.assign(Registers->getNumRegs(), Untracked);
  Overlaps.assign(Registers->getNumRegs(), 0);
  Tracked[0] = NoReg;
  for (unsigned R = 0; R < Names.size(); ++R) {
    MCRegister Widest = findRegister(Names[R]);
    for (MCPhysReg Part : Registers->subregs_inclusive(Widest))
      Tracked[Part] = R;
    for (MCRegAliasIterator I(Widest, Registers.get(), true); I.isValid(); ++I)
      Overlaps[(*I).id()] |= 1U << R;
  }
}

InstructionSet::~InstructionSet() = default;

unsigned InstructionSet::findRegister(StringRef Name) const {
  for (unsigned R = 1; R < Registers->getNumRegs(); ++R)
    if (Name == Registers->getName(R))
      return R;
  reportFatalInternalError("LLVM has no register named " + Name);
}

std::vector<std::pair<uint64_t, uint64_t>>
InstructionSet::findStubs(const Section &Stubs) const {
  // LLVM reads a little past the end of a section that ends within a stub.
  std::vector<uint8_t> Padded(Stubs.Bytes.begin(), Stubs.Bytes.end());
  Padded.resize(Padded.size() + 32);
  std::unique_ptr<MCInstrAnalysis> Analysis(
      Backend->createMCInstrAnalysis(Opcodes.get()));
  return Analysis->findPltEntries(Stubs.Address, ArrayRef(Padded).drop_back(16),
                                  *Subtarget);
}

Decoder::Decoder(const InstructionSet &Set)
    : Set(Set),
      Context(std::make_unique<MCContext>(Set.Subtarget->getTargetTriple(),
                                          Set.Syntax.get(), Set.Registers.get(),
                                          Set.Subtarget.get())),
      Disassembler(
          Set.Backend->createMCDisassembler(*Set.Subtarget, *Context)) {}

Decoder::~Decoder() = default;

unsigned Decoder::decode(MCInst &MI, ArrayRef<uint8_t> Bytes,
                         uint64_t Address) const {
  uint64_t Size = 0;
  MI.clear();
  MI.setFlags(0);
  auto Status = Disassembler->getInstruction(MI, Size, Bytes, Address, nulls());
  return Status == MCDisassembler::Fail ? 0 : Size;
}

std::string Decoder::print(const MCInst &MI, uint64_t Address) const {
  std::unique_ptr<MCInstPrinter> Printer(Set.Backend->createMCInstPrinter(
      Set.Subtarget->getTargetTriple(), 0, *Set.Syntax, *Set.Opcodes,
      *Set.Registers));
  Printer->setPrintBranchImmAsAddress(true);
  Printer->setPrintImmHex(true);
  std::string Text;
  raw_string_ostream OS(Text);
  Printer->printInst(&MI, Address, "", *Set.Subtarget, OS);
  std::replace(Text.begin(), Text.end(), '\t', ' ');
  return StringRef(Text).trim().str();
}

ArrayRef<uint8_t> MCLifter::codeAt(uint64_t Address) {
  if (!LastSection || !LastSection->contains(Address))
    LastSection = Binary.sectionAt(Address);
  if (!LastSection)
    return {};
  return LastSection->Bytes.drop_front(Address - LastSection->Address);
}

Instruction MCLifter::lift(uint64_t Pc, std::vector<Operation> &Operations) {
  Result = Instruction();
  Result.Pc = Pc;
  Result.FirstOperation = Operations.size();
  Result.Size = decode(Pc);
  if (!Result.Size) {
    Result.Size = Binary.Arch->InstructionAlignment;
    Result.Control = Flow::Invalid;
    return Result;
  }
  Out = &Operations;
  Result.SetsFlags = is_contained(description().implicit_defs(), Set.Flags);
  liftDecoded();
  Result.NumOperations = Operations.size() - Result.FirstOperation;
  return Result;
}

void MCLifter::forgetResults() {
  const MCInstrDesc &Desc = description();
  uint32_t Written = 0;
  for (unsigned I = 0; I < Desc.getNumDefs(); ++I)
    if (isReg(I))
      Written |= Set.Overlaps[MI.getOperand(I).getReg().id()];
  for (MCPhysReg R : Desc.implicit_defs())
    Written |= Set.Overlaps[R];
  for (; Written; Written &= Written - 1)
    forget(countr_zero(Written));
}

} // namespace fpchain::check
