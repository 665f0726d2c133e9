#include "Processes.h"

#include <algorithm>
#include <utility>

namespace fpchain::report {

constexpr size_t MaxMappings = 1 << 21;
constexpr size_t MaxTasks = 1 << 22; // the kernel's limit on pids

const Mapping *Process::find(uint64_t Address) const {
  if (!Space)
    return nullptr;
  auto Found = Space->upper_bound(Address);
  if (Found == Space->end() || Address < Found->second.Start)
    return nullptr;
  return &Found->second;
}

std::vector<const Mapping *> Process::code() const {
  std::vector<const Mapping *> Code;
  if (Space)
    for (const auto &[End, M] : *Space)
      if (M.IsCode)
        Code.push_back(&M);
  std::stable_partition(Code.begin(), Code.end(),
                        [&](const Mapping *M) { return M->Module == Program; });
  return Code;
}

void Processes::map(uint32_t Pid, const Mapping &M) {
  if (M.End <= M.Start)
    return;
  Process &Owner = ByPid[Pid];
  Owner.Version = 0;
  if (M.IsCode) {
    Owner.CodeVersion = ++LastCodeVersion;
    if (!Owner.Program)
      Owner.Program = M.Module;
  }
  auto &Shared = Owner.Space;
  if (Shared.use_count() != 1)
    Shared = std::make_shared<Process::AddressSpace>(
        Shared ? *Shared : Process::AddressSpace());
  else
    NumMappings -= Shared->size();

  Process::AddressSpace &Space = *Shared;
  auto Next = Space.upper_bound(M.Start);
  while (Next != Space.end() && Next->second.Start < M.End) {
    Mapping &Old = Next->second;
    if (Old.Start < M.Start)
      Space[M.Start] = {Old.Start, M.Start, Old.FileOffset, Old.Module,
                        Old.IsCode};
    if (Old.End > M.End) {
      Old.FileOffset += M.End - Old.Start;
      Old.Start = M.End;
      break;
    }
    Next = Space.erase(Next);
  }
  Space[M.End] = M;
  NumMappings += Space.size();
}

void Processes::release(Process &P) {
  if (P.Space.use_count() == 1)
    NumMappings -= P.Space->size();
  P = Process();
}

void Processes::fork(uint32_t ParentPid, uint32_t Pid) {
  Process &Child = ByPid[Pid];
  release(Child);
  const Process &Parent = ByPid[ParentPid];
  Child.Space = Parent.Space;
  Child.Program = Parent.Program;
  Child.CodeVersion = Parent.CodeVersion;
  Child.ParentPid = ParentPid;
}

void Processes::exec(uint32_t Pid) { release(ByPid[Pid]); }

void Processes::exit(uint32_t Pid) {
  // Threads can outlive the first, so mappings stay until room is needed.
  if (!std::exchange(ByPid[Pid].HasExited, true))
    Exited.push_back(Pid);
  if (NumMappings < MaxMappings / 2 && Exited.size() < MaxTasks)
    return;
  for (uint32_t Old : Exited)
    if (ByPid[Old].HasExited)
      release(ByPid[Old]);
  Exited.clear();
}

bool Processes::isFull() const {
  return NumMappings > MaxMappings || ByPid.size() > MaxTasks ||
         ThreadNames.size() > MaxTasks;
}

} // namespace fpchain::report
