#include "unwind/Unwind.h"
#include "arch/aarch64/Arch.h"
#include "arch/arm/Arch.h"
#include "arch/i386/Arch.h"
#include "arch/x86_64/Arch.h"
#include "formats/CodeTable.h"
#include "unwind/Walker.h"

#include <elf.h>

namespace fpchain::unwind {
namespace {

template <const Machine &M>
fpchain_walk_result walkOn(AddressSpace &Space, Memory Stack,
                           const Registers &Start, const Trace &Out,
                           ThreadLinks Links) {
  Walker<M> W(Space, Stack, Out, Links);
  W.registers() = Start;
  return W.fromInterrupt();
}

struct Target {
  const Machine &M;
  unsigned ElfMachine;
  decltype(&walkOn<machines::I386>) Walk;
};

#define FPCHAIN_ARCH(NAME, FAMILY, BITS, MACHINE, ...)                         \
  constexpr unsigned ElfMachine_##NAME = MACHINE;
#include "targets.def"

constexpr Target Targets[] = {
#define FPCHAIN_VARIANT(NAME, ARCH, LAYOUT, ...)                               \
  {machines::LAYOUT, ElfMachine_##ARCH, walkOn<machines::LAYOUT>},
#include "targets.def"
};

} // namespace

const Machine *machineFor(fpchain_layout Layout) {
  for (const Target &T : Targets)
    if (T.M.Layout == Layout && T.M.WordBytes <= int(sizeof(Word)))
      return &T.M;
  return nullptr;
}

const Machine *machineFor(const Elf &Image) {
  CodeTable Table = CodeTable::of(Image);
  const Machine *Found = nullptr;
  for (const Target &T : Targets)
    if (T.ElfMachine == Image.machine() &&
        Image.is64() == (T.M.WordBytes == 8) &&
        (!Found || (Table.size() && Table[0].Layout == T.M.Layout)))
      Found = machineFor(T.M.Layout);
  return Found;
}

void Module::prepare() {
  EhFrameSection = Image.contents(Image.findSection(".eh_frame"));
  // Only musl has these: the first in its library, the second in any link.
  if (Image.contents(PT_INTERP).empty() &&
      (Image.findSymbol("_dl_debug_addr") || Image.findSymbol("__init_libc"))) {
    Exits[0] = Image.findSymbol("exit");
    Exits[1] = Image.findSymbol("pthread_exit");
  }
}

uint64_t perfRegisterMask(const Machine &M) {
  uint64_t Mask = 0;
  for (unsigned I = 0; I <= M.Pc; ++I)
    Mask |= uint64_t(1) << M.InPerf.slotOf(I);
  return Mask;
}

Registers registersFromPerf(const Machine &M, AddressSpace &Space,
                            uint64_t Mask, const uint64_t *Values) {
  Registers R = {};
  auto Take = [&](unsigned Column, unsigned Bit) {
    uint64_t Earlier = Mask & ((uint64_t(1) << Bit) - 1);
    if (Mask >> Bit & 1)
      R.set(Column, M.wrap(Values[__builtin_popcountll(Earlier)]));
  };
  for (unsigned I = 0; I <= M.Pc; ++I)
    Take(I, M.InPerf.slotOf(I));
  if (M.DwarfVg)
    Take(M.vgColumn(), M.DwarfVg);
  Word &Pc = R.Values[M.Pc];
  if (Module Mod; M.GuessMode && Space.openModule(Pc, Mod))
    Pc |= M.GuessMode(Mod.readableCode(), Pc);
  return R;
}

Registers registersFromStatus(const Machine &M, Bytes GeneralRegisters) {
  Registers R = {};
  Memory Status(GeneralRegisters);
  R.restore(M, M.InStatus, [&](unsigned Index) {
    return Status.wordAt(GeneralRegisters.Begin, Index, M.WordBytes);
  });
  if (Status.exhausted())
    R.Known = 0;
  return R;
}

fpchain_walk_result walk(const Machine &M, AddressSpace &Space, Memory Stack,
                         const Registers &Start, const Trace &Out,
                         ThreadLinks Links) {
  for (const Target &T : Targets)
    if (T.M.Layout == M.Layout && Start.has(M.Pc) && Start.has(M.Sp))
      return T.Walk(Space, Stack, Start, Out, Links);
  return {0, FPCHAIN_END_UNKNOWN_CODE};
}

} // namespace fpchain::unwind
