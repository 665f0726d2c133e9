#include "Locator.h"
#include "Fields.h"
#include "formats/PerfData.h"

#include "llvm/ADT/StringExtras.h"
#include <sys/sysmacros.h>

using namespace llvm;

namespace fpchain::report {

constexpr unsigned RecentBits = 16;
constexpr size_t MaxExtents = 64;

Locator::Locator(const PerfFile &File, ProfileBuilder &Builder)
    : File(File), Builder(Builder), Recent(1 << RecentBits) {
  Module Kernel;
  Kernel.Kind = Module::Kernel;
  KernelModule = Builder.module(Kernel);
}

static bool isAnonymous(StringRef Path) {
  if (Path == "[vdso]")
    return false;
  return !Path.starts_with("/") || Path.starts_with("//") ||
         Path.starts_with("/memfd:") || Path.starts_with("/dev/zero") ||
         Path.starts_with("/anon_hugepage") || Path.starts_with("/SYSV");
}

bool Locator::map(const Record &R) {
  Fields F(R.Body);
  uint32_t Pid = F.u32();
  F.u32(); // tid
  uint64_t Start = F.u64(), Size = F.u64(), FileOffset = F.u64();
  Module M;
  if (R.Type == PERF_RECORD_MMAP2) {
    if (R.Misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      uint8_t IdBytes = F.u32();
      M.BuildId = toHex(F.bytes(20).take_front(IdBytes), /*LowerCase=*/true);
    } else {
      uint32_t Major = F.u32(), Minor = F.u32();
      M.Device = makedev(Major, Minor);
      M.Inode = F.u64();
      M.Generation = F.u64();
    }
    F.u64(); // protection and flags
  }
  StringRef Name = F.text();
  if (!F.ok())
    return false;

  if ((R.Misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
    // The name ends in a symbol, whose address is given as the offset. The
    // symbols of kernel modules are in the same list as the kernel's.
    if (!Name.consume_front("[kernel.kallsyms]"))
      return true;
    M.Kind = Module::Kernel;
    M.KernelAnchor = Name.str();
    M.KernelStart = FileOffset;
    M.KernelSize = Start + Size - FileOffset;
    if (M.BuildId.empty())
      M.BuildId = File.BuildIds.lookup("[kernel.kallsyms]");
    KernelModule = Builder.module(M);
    return true;
  }
  Mapping Map{Start, Start + Size, FileOffset, std::nullopt,
              !(R.Misc & PERF_RECORD_MISC_MMAP_DATA)};
  if (Size == 2 && Name.consume_front(perfdata::PythonPrefix)) {
    std::tie(Map.Module, Map.FileOffset) = Builder.pythonSite(Name, FileOffset);
  } else if (!M.BuildId.empty() || !isAnonymous(Name)) {
    if (M.BuildId.empty())
      M.BuildId = File.BuildIds.lookup(Name);
    M.WasDeleted = Name.consume_back(" (deleted)");
    M.Path = Name.str();
    Map.Module = Builder.module(M);
    Module &Stored = Builder.P.Modules[*Map.Module];
    Stored.IsKeptByPerf |= !File.IsFromSampler;
    if (M.Inode && !M.WasDeleted && Map.IsCode && !File.IsFromSampler)
      KnownByPath[Name].insert(*Map.Module);
    if (Map.IsCode && Stored.Extents.size() < MaxExtents)
      Stored.Extents.emplace(FileOffset, Size);
  }
  Tasks.map(Pid, Map);
  return true;
}

uint32_t Locator::locateAnew(uint32_t Pid, Process &Owner, uint64_t Address,
                             bool IsReturnAddress) {
  const Mapping *Map = Owner.find(Address - IsReturnAddress);
  if (Map && Map->Module)
    return Builder.location(
        *Map->Module, Address - Map->Start + Map->FileOffset, IsReturnAddress);
  // fpchain records all code, so what lies outside it is an interpreter's pc.
  bool IsBytecode = !Map && File.IsFromSampler;
  std::optional<uint32_t> &Id =
      IsBytecode ? Owner.BytecodeModule : Owner.AnonymousModule;
  if (!Id) {
    Module M;
    M.Kind = IsBytecode ? Module::Bytecode : Module::Anonymous;
    M.Pids = {Pid};
    if (Owner.ParentPid)
      M.Pids.push_back(Owner.ParentPid);
    Id = Builder.module(M);
  }
  return Builder.location(*Id, Address, IsReturnAddress);
}

uint32_t Locator::inProcess(uint32_t Pid, Process &Owner, uint64_t Address,
                            bool IsReturnAddress) {
  uint32_t Tag = versionOf(Owner) * 2 + IsReturnAddress;
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  RecentAddress &Slot =
      Recent[(Address + Tag) * GoldenRatio >> (64 - RecentBits)];
  if (Slot.Address != Address || Slot.Tag != Tag)
    Slot = {Address, Tag, locateAnew(Pid, Owner, Address, IsReturnAddress)};
  return Slot.Location;
}

} // namespace fpchain::report
