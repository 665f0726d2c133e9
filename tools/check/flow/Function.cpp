#include "check/flow/Explorer.h"

using namespace llvm;

namespace fpchain::check {

/// A function that uses the register for data does so all over.
constexpr size_t MaxFindings = 8;

Verdict Analysis::verdict() const {
  if (!Findings.empty())
    return Findings.front().verdict();
  return LinksRecord ? Verdict::Keeps : Verdict::Transparent;
}

void Analysis::add(Finding New) {
  auto Rank = [](const Finding &F) {
    return std::pair(-int(F.verdict()), F.Pc);
  };
  auto At = partition_point(
      Findings, [&](const Finding &F) { return Rank(F) < Rank(New); });
  if (At != Findings.end() && Rank(*At) == Rank(New))
    return;
  Findings.insert(At, std::move(New));
  if (Findings.size() > MaxFindings)
    Findings.pop_back();
}

uint64_t skipFiller(const Image &Binary, Lifter &Code, Range In,
                    uint64_t LikePc) {
  const Target &Arch = *Binary.Arch;
  uint64_t Mode = LikePc & Arch.ModeBit;
  std::vector<Operation> Ignored;
  uint64_t At = In.Begin;
  while (At < In.End) {
    // Linkers fill with zeros, and on ARM lld fills with 0xd4.
    ArrayRef<uint8_t> Bytes = Binary.bytesAt(At).take_front(In.End - At);
    bool IsFill = !Bytes[0] || (Arch.ModeBit && Bytes[0] == 0xd4);
    size_t Run =
        Bytes.take_while([&](uint8_t B) { return IsFill && B == Bytes[0]; })
            .size();
    if (const Range *Data = findRange(Binary.DataInCode, At))
      At = Data->End;
    else if ((Run >= 4 || Run == Bytes.size() || (At + Run) % 4 == 0) &&
             Run >= Arch.InstructionAlignment)
      At += alignDown(Run, Arch.InstructionAlignment);
    else if (Instruction I = Code.lift(At | Mode, Ignored); I.IsPadding)
      At += I.Size;
    else
      return At | Mode;
  }
  return In.End;
}

static Analysis analyzeAsGiven(const Surroundings &World,
                               const Region &Function, Lifter &Code) {
  Graph G(World, Function, Code);
  Analysis Best = explore(G, CalleePops::Nothing);
  // Some conventions have the callee pop arguments, and a call does not show
  // which it uses. That matters only if the stack does not balance otherwise.
  for (CalleePops Model : {CalleePops::WhatIsPutBack, CalleePops::Anything}) {
    if (!Best.IsUnbalanced || Best.verdict() < Verdict::Undecided)
      break;
    if (Analysis Other = explore(G, Model); Other.verdict() < Best.verdict()) {
      Best = std::move(Other);
      Best.IsUnbalanced = true;
    }
  }
  Best.Pc = Function.Pc;
  return Best;
}

Analysis analyzeFunction(const Surroundings &World, const Region &Function,
                         Lifter &Code) {
  Analysis First = analyzeAsGiven(World, Function, Code);
  if (!Function.HasGuessedMode || !First.MakesNoSense || Function.Begin % 4)
    return First;
  Region Other = Function;
  Other.Pc ^= World.Binary.Arch->ModeBit;
  Analysis Second = analyzeAsGiven(World, Other, Code);
  bool IsBetter =
      !Second.MakesNoSense && Second.verdict() != Verdict::Undecided &&
      (Second.Does.PoppedBytes == 0 || Function.Known == Region::Sized);
  return IsBetter ? Second : First;
}

} // namespace fpchain::check
