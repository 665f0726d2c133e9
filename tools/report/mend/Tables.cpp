#include "Tables.h"

namespace fpchain::report {

using unwind::Rule;

std::unique_ptr<Tables> Tables::of(const Binary &B) {
  auto Result = std::make_unique<Tables>();
  llvm::StringRef Bytes = B.File.bytes();
  formats::Elf &Image = Result->Whole.Image;
  if (B.File.isDebugOnly() || !Image.openFile(Bytes.data(), Bytes.size()) ||
      !(Result->Target = unwind::machineFor(Image)))
    return nullptr;
  Result->Whole.prepare();
  return Result;
}

Rule Tables::describe(unwind::Site S, formats::FrameRules &Rules) const {
  Rules.reset(formats::Location::Undefined);
  unwind::Module Part = Whole;
  Part.Code = Part.Image.codeAt(S.instruction(*Target));
  return Part.Code.empty() ? Rule::Unknown
                           : unwind::describe(*Target, Part, S, Rules);
}

Record Tables::recordAt(uint64_t Pc, bool IsReturnAddress) const {
  formats::FrameRules Rules(*Target);
  Rule Found = describe({Pc, !IsReturnAddress}, Rules);
  if (Found.kind() == Rule::FromFp)
    return Record::Linked;
  if (Found.kind() != Rule::FromSp && Found.kind() != Rule::Leaf)
    return Record::Unknown;
  // Compilers do not say when an epilogue has popped a register.
  bool IsPopped = Found.offset() + Found.fpSlot() < 0;
  return !Found.fpSlot() || IsPopped ? Record::Untouched : Record::Saved;
}

bool Tables::mayBeReturnAddress(uint64_t Pc) const {
  if (Target->FollowsCall(Whole.Image.segmentAt(Pc - 1), Pc))
    return true;
  formats::FrameRules Rules(*Target);
  Rule::Kind Kind = describe({Pc, /*Exact=*/false}, Rules).kind();
  return Kind == Rule::SignalReturn || Kind == Rule::FiberStart;
}

bool Tables::beginsFunction(uint64_t Pc) const {
  formats::FrameRules Rules(*Target);
  describe({Pc, /*Exact=*/true}, Rules);
  return Rules.Function.Begin == (Pc & ~Target->ModeBits);
}

const Tables *Places::tablesOf(const Binary &B) {
  auto [Entry, IsNew] = Opened.try_emplace(&B);
  if (IsNew)
    Entry->second = Tables::of(B);
  return Entry->second.get();
}

std::optional<Place> Places::of(uint32_t LocationId) {
  const Location &L = P.Locations[LocationId];
  uint64_t Inside = L.Offset - L.IsReturnAddress;
  const Binary *B = Files.find(P.Modules[L.Module], Inside);
  const Tables *Rules = B ? tablesOf(*B) : nullptr;
  if (!Rules)
    return std::nullopt;
  return Place{B, Rules, *B->addressOf(Inside) + L.IsReturnAddress};
}

} // namespace fpchain::report
