#include "CodeFile.h"

using namespace llvm;
using namespace fpchain::check;

namespace fpchain::report {

std::unique_ptr<CodeFile> CodeFile::open(const Binary &B, const Tables &Rules,
                                         const DebugSearch &Search) {
  auto Result = std::make_unique<CodeFile>(B, Rules);
  Result->Debug = findDebugFile(B.File, Search);
  StringRef DebugBytes = Result->Debug ? Result->Debug->bytes() : "";
  if (errorToBool(
          Image::load(B.File.bytes(), DebugBytes).moveInto(Result->Image)) ||
      errorToBool(UnwindTables::read(Result->Image).moveInto(Result->Unwind)))
    return nullptr;
  Result->Map.emplace(Result->Image, Result->Unwind);
  Result->Lifter = Result->Image.Arch->createLifter(Result->Image);
  Result->readSlots();
  return Result;
}

void CodeFile::readSlots() {
  const auto &Object = File.File.object();
  for (object::ELFSectionRef Section : Object.sections()) {
    if (!(Section.getFlags() & ELF::SHF_ALLOC))
      continue;
    for (object::ELFRelocationRef R : Section.relocations()) {
      const check::Section *In = Image.sectionAt(R.getOffset());
      if (!In || !In->Name.starts_with(".got"))
        continue;
      SmallString<32> Type;
      R.getTypeName(Type);
      if (auto Symbol = R.getSymbol(); Symbol != Object.symbol_end()) {
        Slots[R.getOffset()] = {Destination::Import, 0,
                                orEmpty(Symbol->getName())};
      } else if (Type.ends_with("RELATIVE")) {
        uint64_t Stored =
            Image.read(R.getOffset(), Image.Arch->WordBytes).value_or(0);
        Slots[R.getOffset()] = {
            Type.ends_with("IRELATIVE") ? Destination::Chosen
                                        : Destination::Direct,
            uint64_t(expectedToOptional(R.getAddend()).value_or(Stored))};
      }
    }
  }
}

/// Reads a routine in the order of its addresses. The constants that it follows
/// may be stale where paths join, which can only add to the addresses taken.
class CodeFile::Sweep {
public:
  Sweep(CodeFile &File, Routine &Result, Range Code)
      : File(File), Image(File.Image), Arch(*Image.Arch), Result(Result),
        Code(Code) {}
  void run();

private:
  struct Value {
    std::optional<uint64_t> Constant;
    std::optional<uint64_t> LoadedFrom;
    bool IsSum = false; ///< Of two registers, as a switch computes its target.
  };

  Value read(Reg R) const {
    return R == NoReg ? Value{0, {}} : R < NumRegs ? Registers[R] : Value();
  }
  Value evaluate(const Operation &Op) const;
  void apply(const Instruction &I, const Operation &Op);
  Destination destinationOf(const Instruction &I) const;
  void noteJump(const Instruction &I);

  CodeFile &File;
  const check::Image &Image;
  const check::Target &Arch;
  Routine &Result;
  Range Code;
  std::array<Value, NumRegs> Registers;
  uint64_t RunStart = 0;
  std::vector<uint64_t> PointerJumps;
};

CodeFile::Sweep::Value CodeFile::Sweep::evaluate(const Operation &Op) const {
  Value A = read(Op.A), B = read(Op.B), Made;
  if (Op.What == Operation::Address) {
    Made.Constant = Op.Imm;
  } else if (Op.What == Operation::Add || Op.What == Operation::Index) {
    if (Op.B == NoReg && !Op.Imm)
      return A;
    Made.IsSum = Op.A != NoReg && Op.B != NoReg;
    if (A.Constant && B.Constant)
      Made.Constant =
          Arch.wrap(*A.Constant + (*B.Constant << Op.Shift) + Op.Imm);
  } else if (Op.What == Operation::Load && A.Constant) {
    Made.LoadedFrom = Arch.wrap(*A.Constant + Op.Imm);
    if (Image.isCode(*Made.LoadedFrom)) // ARM's literals
      Made.Constant = Image.read(*Made.LoadedFrom, Op.Bytes);
  }
  return Made;
}

void CodeFile::Sweep::apply(const Instruction &I, const Operation &Op) {
  if (Op.Dst >= NumRegs)
    return;
  Value Made = Registers[Op.Dst] = evaluate(Op);
  if (Made.Constant)
    if (const Region *R = File.Map->regionAt(Arch.addressOf(*Made.Constant));
        R && R->Begin == Arch.addressOf(*Made.Constant))
      Result.Takes.push_back(*Made.Constant);
  Reg Fp = Arch.FrameRegister == NoReg ? File.Rules.machine().Fp
                                       : Arch.FrameRegister;
  if (Op.What == Operation::Add && Op.Dst == Fp && Op.A == Arch.StackPointer)
    Result.Prologues.push_back({RunStart, Arch.addressOf(I.nextPc())});
}

Destination CodeFile::Sweep::destinationOf(const Instruction &I) const {
  if (I.Via == NoReg)
    return {Destination::Direct, I.Target};
  if (std::optional<uint64_t> Slot = read(I.Via).LoadedFrom)
    if (auto Found = File.Slots.find(*Slot); Found != File.Slots.end())
      return Found->second;
  return {};
}

void CodeFile::Sweep::noteJump(const Instruction &I) {
  Destination To = destinationOf(I);
  if (To.Kind == Destination::Pointer) {
    if (!read(I.Via).IsSum)
      PointerJumps.push_back(I.Pc);
  } else if (To.Kind != Destination::Direct ||
             !Code.contains(Arch.addressOf(To.Pc))) {
    Result.Jumps.push_back(To);
  }
}

void CodeFile::Sweep::run() {
  std::vector<Operation> Operations;
  uint64_t Mode = Result.Pc & Arch.ModeBit;
  bool FallsOff = false;
  RunStart = Code.Begin;
  for (uint64_t At = Code.Begin; At < Code.End;) {
    if (const Range *Data = findRange(Image.DataInCode, At)) {
      At = RunStart = alignTo(Data->End, Arch.InstructionAlignment);
      continue;
    }
    Operations.clear();
    Instruction I = File.Lifter->lift(At | Mode, Operations);
    At += I.Size;
    for (const Operation &Op : Operations)
      apply(I, Op);
    if (I.Control == Flow::Call && !I.IsSystemCall) {
      Result.Calls.push_back({I.nextPc(), destinationOf(I)});
      for (Reg R = 0; R < 32; ++R)
        if (Arch.CallerSavedRegisters >> R & 1)
          Registers[R] = {};
    } else if (I.Control == Flow::Jump) {
      noteJump(I);
    } else if (I.Control == Flow::Invalid) {
      // What cannot be read may call anything.
      Result.Calls.push_back({I.nextPc(), {}});
    }
    if (!I.IsPadding)
      FallsOff = I.Control == Flow::Next || I.When != Condition::Always;
    if (I.Control != Flow::Next)
      RunStart = At;
    if (Result.IsStub && I.Control == Flow::Jump)
      break;
    // In a function, a register may have been loaded on another path.
    if (!Result.IsStub)
      for (const Operation &Op : Operations)
        if (Op.Dst < NumRegs)
          Registers[Op.Dst].LoadedFrom.reset();
  }
  if (FallsOff)
    Result.Jumps.push_back({Destination::Direct, Code.End | Mode});
  // A jump that keeps the frame is no tail call.
  if (any_of(PointerJumps, [&](uint64_t Pc) {
        return Result.recordAt(Pc, false) != Record::Linked;
      }))
    Result.Jumps.emplace_back();
}

const Routine *CodeFile::routineAt(uint64_t Pc) {
  uint64_t Address = Image.Arch->addressOf(Pc);
  const check::Section *In = Image.sectionAt(Address);
  Routine New{this, Pc, In && In->Holds == check::Section::Stubs};
  Range Code;
  if (New.IsStub) {
    Code = {Address, In->end()};
  } else if (const Region *R = Map->regionAt(Address);
             R && R->Known != Region::Gap) {
    Code = *R;
    New.Pc = R->Pc;
  } else {
    return nullptr;
  }
  auto [Entry, IsNew] = Routines.try_emplace(Code.Begin, New);
  if (!IsNew)
    return &Entry->second;
  if (auto Named = Image.Imports.find(Code.Begin); Named != Image.Imports.end())
    Entry->second.Jumps = {{Destination::Import, 0, Named->second.Name}};
  else
    Sweep(*this, Entry->second, Code).run();
  return &Entry->second;
}

Record Routine::recordAt(uint64_t At, bool IsReturnAddress) const {
  if (IsStub)
    return Record::Untouched;
  const check::Target &Arch = *File->Image.Arch;
  Record State =
      File->Rules.recordAt(At | (Pc & Arch.ModeBit), IsReturnAddress);
  // On x86 the tables find a frame by its record as soon as it has one. GCC's
  // for the other targets go on using sp.
  if (State != Record::Saved || Arch.callsPush())
    return State;
  uint64_t Address = Arch.addressOf(At);
  bool IsPastLink = !Prologues.empty() && Prologues[0].End <= Address &&
                    !findRange(Prologues, Address);
  return IsPastLink ? Record::Linked : Record::Saved;
}

} // namespace fpchain::report
