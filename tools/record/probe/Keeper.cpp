#include "record/probe/Keeper.h"

#include "process/Proc.h"
#include "record/Console.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <tuple>

namespace fpchain::record {

using namespace process;

struct RepairEntry {
  /// 0 if the entry is free.
  pid_t Pid;
  /// 0 for a stop.
  uint32_t Bytes;
  uint64_t Address;
  char Trap[4], Original[4];
};

constexpr size_t MaxEntries = 1 << 20;
static struct RepairList {
  size_t Used;
  RepairEntry Entries[MaxEntries];
} *Shared;
static std::vector<RepairEntry *> FreeEntries;
static pid_t FirstProcess;

static Repair add(const RepairEntry &New) {
  auto Remove = [](RepairEntry *Old) {
    Old->Pid = 0;
    FreeEntries.push_back(Old);
  };
  if (FreeEntries.empty() && Shared->Used < MaxEntries)
    FreeEntries.push_back(&Shared->Entries[Shared->Used++]);
  if (FreeEntries.empty())
    return {nullptr, Remove};
  RepairEntry *Slot = FreeEntries.back();
  FreeEntries.pop_back();
  *Slot = New;
  return {Slot, Remove};
}

Repair repairCode(pid_t Pid, uint64_t Address, std::string_view Trap,
                  std::string_view Original) {
  RepairEntry New = {Pid, uint32_t(Trap.size()), Address, {}, {}};
  Trap.copy(New.Trap, sizeof New.Trap);
  Original.copy(New.Original, sizeof New.Original);
  return add(New);
}

Repair repairStop(pid_t Pid) { return add({Pid, 0, 0, {}, {}}); }

static void carryOut(const RepairEntry &E) {
  if (!E.Bytes) {
    kill(E.Pid, SIGCONT);
    return;
  }
  Descriptor Memory(open(procPath(E.Pid, "mem").c_str(), O_RDWR));
  char Now[sizeof E.Trap];
  if (pread(*Memory, Now, E.Bytes, E.Address) == ssize_t(E.Bytes) &&
      !memcmp(Now, E.Trap, E.Bytes))
    std::ignore = pwrite(*Memory, E.Original, E.Bytes, E.Address);
}

std::optional<int> forkKeeper(Signals &Incoming, bool HasCommand) {
  void *List = mmap(nullptr, sizeof *Shared, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (List == MAP_FAILED)
    throw Failure("cannot map memory: " + errorText());
  Shared = static_cast<RepairList *>(List);
  FirstProcess = getpid();
  Child Keeper(Incoming, /*SharesTerminal=*/HasCommand);
  if (!Keeper.pid()) {
    // It wakes the session, and asks nothing of it.
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    return std::nullopt;
  }
  Keeper.wait();
  bool WasKilled = false;
  for (size_t I = 0; I < Shared->Used; ++I)
    if (const RepairEntry &E = Shared->Entries[I]; E.Pid) {
      carryOut(E);
      WasKilled = true;
    }
  if (WasKilled)
    say("error: the process that served the probes has died; they have been "
        "removed, but a thread that met one meanwhile got SIGTRAP");
  return Keeper.exitAlike();
}

void shelterKeeper() {
  setpgid(0, 0);
  signal(SIGTTOU, SIG_IGN);
  prctl(PR_SET_NAME, "probe-keeper");
}

bool isKeeperAlone() { return getppid() != FirstProcess; }

} // namespace fpchain::record
