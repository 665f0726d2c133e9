#include "record/probe/Passage.h"

#include "process/LiveMemory.h"
#include "process/Ptrace.h"
#include "record/probe/Puppet.h"

#include <algorithm>
#include <link.h>
#include <sys/ptrace.h>

namespace fpchain::record {

Passage::Passage(ProbeContext &Shared, pid_t Tid, std::shared_ptr<Image> Memory)
    : Memory(std::move(Memory)), Shared(Shared), Set(Shared.Set), Tid(Tid) {
  this->Memory->addThread(Tid);
}

bool Passage::claims(const siginfo_t &Info) {
  bool IsTrap = Info.si_signo == SIGTRAP && Info.si_code == Set.TrapCode;
  if (!IsTrap && !isFromWatch(Info))
    return false;
  std::optional<StoppedThread> Thread = readStoppedThread(Tid);
  if (!Thread)
    return false;
  Stopped = std::move(*Thread);
  if (!IsTrap)
    return true;
  Word Pc = Set.pcOf(Stopped.Set) - Set.TrapAdvance;
  if (Memory->placeAt(Pc) && !Memory->Patches.has(Pc))
    Memory->review(Tid);
  if (!Memory->Patches.has(Pc) && !Memory->Patches.pointAt(Pc))
    return false;
  // Were we killed once the stop is collected, the thread would go on with no
  // signal, from the middle of an instruction.
  Stopped.Set.set<uint64_t>(Set.Pc, Pc);
  if (Set.TrapAdvance)
    writeRegisters(Tid, Stopped.Set);
  return true;
}

void Passage::trapped(const siginfo_t &Info) {
  if (isFromWatch(Info))
    return Memory->serveWatches(Tid, Stopped, Info.si_fd);
  blockTrapAgain();
  if (const Place *At = Memory->placeAt(Set.pcOf(Stopped.Set)))
    return hit(Place(*At));
  // A buffer that is too far for a branch ends in a trap.
  Memory->Patches.leaveBuffer(Stopped.Set);
  writeRegisters(Tid, Stopped.Set);
}

/// The kernel has unblocked SIGTRAP to deliver it, and keeps no record. A
/// thread that blocks the signals on either side of it has blocked them all.
void Passage::blockTrapAgain() const {
  uint64_t Mask = signalMask(Tid),
           Sides = ThreadStatus::bitOf(SIGILL) | ThreadStatus::bitOf(SIGABRT);
  if ((Mask & Sides) == Sides && !HandlesTraps)
    setSignalMask(Tid, Mask | ThreadStatus::bitOf(SIGTRAP));
}

bool Passage::isRetry(Word Pc, Word Sp) {
  auto Found =
      std::find_if(Retries.begin(), Retries.end(),
                   [&](const Retry &R) { return R.Pc == Pc && R.Sp == Sp; });
  bool HasReturned = Found != Retries.end() && Found->HasReturned;
  Retries.erase(Found, Retries.end());
  return HasReturned;
}

void Passage::hit(const Place &At) {
  if (!isRetry(At.Address, Set.spOf(Stopped.Set)) && At.Function)
    Shared.Recorded.record(
        At, Tid, now(), [&](Process &P) { return P.Space.walk(Stopped, Tid); });
  if (At.IsLoaderHook) {
    int32_t State = r_debug::RT_CONSISTENT;
    if (At.LoaderState)
      readMemory(Tid, At.LoaderState, &State, sizeof State);
    IsLoading = State == r_debug::RT_ADD;
    Memory->update(Tid);
  }
  RegisterSet Next = Stopped.Set;
  if (Memory->Patches.has(At.Address))
    if (std::string Why = Memory->Patches.pass(
            Tid, Next, Shared.S.Targets.ownerOf(Tid)->Space);
        !Why.empty())
      Shared.Functions.noteMissed(At, Why);
  writeRegisters(Tid, Next);
  if (At.Resolves && !Shared.IsEnding)
    followResolver(At, Stopped.Set);
}

/// A resolver is short, so it is stepped to its return.
void Passage::followResolver(const Place &At, const RegisterSet &AtEntry) {
  constexpr unsigned MaxSteps = 100000;
  Word Return = Set.ReturnAddress(AtEntry, Tid);
  Puppet Thread(Tid, Set);
  std::optional<RegisterSet> Now = AtEntry;
  if (std::optional<StoppedThread> Passed = readStoppedThread(Tid))
    Now = Passed->Set;
  for (unsigned I = 0; Now && I < MaxSteps; ++I, Now = Thread.step()) {
    if (Set.pcOf(*Now) == Return && Set.spOf(*Now) >= Set.spOf(AtEntry))
      return Memory->addChosen(Tid, Now->get<uint64_t>(Set.Result),
                               *At.Resolves);
    if (I && Memory->Patches.leaveBuffer(*Now))
      writeRegisters(Tid, *Now);
    if (Memory->Patches.has(Set.pcOf(*Now)))
      break;
  }
  Shared.Functions.noteMissed(At, "its ifunc resolver could not be followed");
}

/// Without this, signals that come as fast as we serve traps would keep the
/// thread from ever getting past one.
void Passage::finishInstruction(RegisterSet &Registers) {
  constexpr unsigned MostInBuffer = 2;
  Puppet Thread(Tid, Set);
  for (unsigned I = 0; I < MostInBuffer; ++I) {
    auto At = Memory->Patches.pointAt(Set.pcOf(Registers));
    if (!At || (At->Offset && !At->PushedBytes))
      return;
    if (std::optional<RegisterSet> After = Thread.step())
      Registers = *After;
    else
      return;
  }
}

int Passage::signalled(siginfo_t &Info) {
  std::optional<StoppedThread> Thread;
  if (Memory->Patches.hasBuffers() && Info.si_signo != SIGSTOP)
    Thread = readStoppedThread(Tid);
  if (Thread && Memory->Patches.pointAt(Set.pcOf(Thread->Set))) {
    RegisterSet &Registers = Thread->Set;
    if (!isFault(Info))
      finishInstruction(Registers);
    Word Inside = Set.pcOf(Registers);
    if (auto At = Memory->Patches.pointAt(Inside)) {
      Memory->Patches.leaveBuffer(Registers);
      writeRegisters(Tid, Registers);
      if (!At->Offset || At->PushedBytes)
        Retries.push_back({At->Pc, Set.spOf(Registers)});
      if (isFault(Info) && uintptr_t(Info.si_addr) == Inside)
        Info.si_addr = reinterpret_cast<void *>(At->Pc);
    }
    ptrace(PTRACE_SETSIGINFO, Tid, nullptr, &Info);
  }
  // If its handler met a trap with SIGTRAP blocked, the kernel would reset it.
  uint64_t Bit = ThreadStatus::bitOf(SIGTRAP);
  if (Info.si_signo != SIGTRAP || !(readStatus(Tid).Caught & Bit))
    return Info.si_signo;
  HandlesTraps = true;
  if (enterHandler(Tid, SIGTRAP))
    setSignalMask(Tid, signalMask(Tid) & ~Bit);
  return 0;
}

bool Passage::wantsCalls() const {
  return !Shared.IsEnding &&
         (IsLoading || (!Retries.empty() && !Retries.back().HasReturned));
}

void Passage::inCall() {
  std::optional<StoppedThread> Thread = readStoppedThread(Tid);
  if (!Thread)
    return;
  if (IsLoading && Set.MapsCode(Thread->Set))
    Memory->update(Tid);
  // Only the return from a handler leaves a system call at a function's entry.
  for (Retry &R : Retries)
    R.HasReturned |=
        R.Pc == Set.pcOf(Thread->Set) && R.Sp == Set.spOf(Thread->Set);
  if (!Retries.empty() && !--Retries.back().Patience)
    Retries.pop_back();
}

} // namespace fpchain::record
