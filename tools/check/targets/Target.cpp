#include "check/targets/Target.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace fpchain::check {

const Target *Target::forMachine(unsigned ElfMachine, bool Is64Bit) {
  if (ElfMachine == (Is64Bit ? ELF::EM_X86_64 : ELF::EM_386))
    return &x86Target(Is64Bit);
  if (ElfMachine == ELF::EM_AARCH64 && Is64Bit)
    return &aarch64Target();
  if (ElfMachine == ELF::EM_ARM && !Is64Bit)
    return &armTarget();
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
