#include "check/targets/Target.h"

namespace fpchain::check {

Target::Target(const targets::Architecture &Row)
    : Row(Row), Name(Row.Name), WordBytes(Row.Bits / 8) {
  for (const targets::Variant &V : targets::Variants)
    if (V.Arch == Row.Name)
      Layouts.push_back(V.Layout);
}

const Target *Target::forMachine(unsigned ElfMachine, bool Is64Bit) {
  const targets::Architecture *Row =
      targets::findArchitecture(ElfMachine, Is64Bit ? 64 : 32);
#define FPCHAIN_ARCH(NAME, FAMILY, ...)                                        \
  if (Row && Row->Name == #NAME)                                               \
    return &targetOf##FAMILY(*Row);
#include "targets.def"
  return nullptr;
}

void Relocation::write(unsigned Size, uint64_t Value) const {
  if (Bytes.size() < Size)
    return;
  uint64_t InPlace = 0;
  for (unsigned I = 0; I < Size; ++I)
    InPlace |= uint64_t(Bytes[I]) << 8 * I;
  Value += Addend.value_or(InPlace);
  for (unsigned I = 0; I < Size; ++I)
    Bytes[I] = Value >> 8 * I;
}

} // namespace fpchain::check
