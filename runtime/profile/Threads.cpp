#include "Threads.h"

#include "Clocks.h"
#include "Writer.h"
#include "formats/Bytes.h"

namespace fpchain::profile {
namespace {

constexpr int MaxThreads = 32768;

// A thread's memory: guard | signal stack | work stack | Thread. The program's
// handlers with SA_ONSTACK may run on the signal stack too, so it is roomy.
constexpr size_t GuardBytes = 64 << 10, SignalStackBytes = 256 << 10,
                 WorkStackBytes = 32 << 10;

/// A smaller signal stack may not hold even the kernel's frame.
constexpr size_t UsableSignalStackBytes = 5 << 10;

// Entries are added and removed under the lock. A handler looks only for its
// own, which stays until the thread is gone.
struct Entry {
  std::atomic<int> Tid; // 0 if it is free
  Thread *Record;
};
constexpr int BlockEntries = 256;
Entry *Blocks[MaxThreads / BlockEntries];
std::atomic<int> Allocated, Known;

Entry &entry(unsigned Index) {
  return Blocks[Index / BlockEntries][Index % BlockEntries];
}

char *signalStackOf(Thread *T) {
  return reinterpret_cast<char *>(T) - WorkStackBytes - SignalStackBytes;
}

/// Returns the index of a free entry, or -1.
int freeEntry() {
  for (int I = 0; I != Allocated; ++I)
    if (!entry(I).Tid)
      return I;
  constexpr size_t StackBytes = GuardBytes + SignalStackBytes + WorkStackBytes;
  if (Allocated == MaxThreads)
    return -1;
  Entry *&Block = Blocks[Allocated / BlockEntries];
  if (!Block)
    Block = reinterpret_cast<Entry *>(mapMemory(BlockEntries * sizeof(Entry)));
  char *Memory = Block ? mapMemory(StackBytes + sizeof(Thread)) : nullptr;
  if (!Memory)
    return -1;
  sys(SYS_mprotect, Memory, GuardBytes, PROT_NONE);
  entry(Allocated).Record = reinterpret_cast<Thread *>(Memory + StackBytes);
  return Allocated++;
}

Thread *addThread(int Index, int Tid) {
  if (Index < 0)
    return nullptr;
  Thread &T = *entry(Index).Record;
  T.Tid = Tid;
  T.Unnamed = true;
  T.Busy = false;
  T.Depth = 0;
  openClocks(T);
  entry(Index).Tid = Tid;
  ++Known;
  updateTimer(T);
  return &T;
}

} // namespace

Locked::Lock TableLock;

int countEntries() { return Allocated; }
Thread *threadAt(int Index) {
  return entry(Index).Tid ? entry(Index).Record : nullptr;
}

bool Thread::hasRoomBelow(const void *Address) {
  return Address > signalStackOf(this) + WorkStackBytes && Address < this;
}

bool Thread::isOwnSignalStack(const stack_t &Setting) {
  return !(Setting.ss_flags & SS_DISABLE) &&
         Setting.ss_sp == signalStackOf(this);
}

bool Thread::coverSignalStack(stack_t &Setting) {
  bool Disabled = Setting.ss_flags & SS_DISABLE;
  if (!Disabled && Setting.ss_size >= UsableSignalStackBytes)
    return false;
  ProgramsSignalStack = Disabled ? stack_t{nullptr, SS_DISABLE, 0} : Setting;
  Setting = {signalStackOf(this), 0, SignalStackBytes};
  return true;
}

Thread *findThread(int Tid) {
  for (int I = 0, End = Allocated; I != End; ++I)
    if (entry(I).Tid.load(std::memory_order_acquire) == Tid)
      return entry(I).Record;
  return nullptr;
}

Thread *findCallingThread(const stack_t &Setting) {
  for (int I = 0, End = Allocated; I != End; ++I)
    if (entry(I).Record->isOwnSignalStack(Setting) && entry(I).Tid)
      return entry(I).Record;
  return findThread(threadId());
}

void enterThread() {
  {
    Locked Guard(TableLock);
    stack_t Setting;
    sys(SYS_sigaltstack, 0, &Setting);
    int Tid = threadId();
    Thread *T = findThread(Tid);
    // The child of a fork is already using one of the signal stacks.
    for (int I = 0; !T && I != Allocated; ++I)
      if (entry(I).Record->isOwnSignalStack(Setting))
        T = addThread(I, Tid);
    if (!T)
      T = addThread(freeEntry(), Tid);
    // A handler on a small stack may have forked.
    if (T && isOnSmallStack(Setting))
      markHeld(*T, formats::addressOf(&Setting), /*DeferredSignal=*/0);
    if (T && T->coverSignalStack(Setting))
      sys(SYS_sigaltstack, &Setting, 0);
  }
  if (Shared.UseEvents)
    wakeWriter();
}

int swapSignalStack(const stack_t *New, stack_t *Old) {
  Thread *T = findThread(threadId());
  // A handler on a small stack has to find the thread's clocks.
  if (!T && New && Shared.Sampling && Shared.Pid == processId()) {
    enterThread();
    T = findThread(threadId());
  }
  if (!T)
    return int(-sys(SYS_sigaltstack, New, Old));
  SignalsBlocked Blocked;
  // The kernel checks the arguments.
  if (long Error = sys(SYS_sigaltstack, New, Old))
    return int(-Error);
  if (Old && T->isOwnSignalStack(*Old))
    *Old = T->ProgramsSignalStack;
  stack_t Setting;
  if (!sys(SYS_sigaltstack, 0, &Setting) && New && T->coverSignalStack(Setting))
    sys(SYS_sigaltstack, &Setting, 0);
  return 0;
}

void forgetThreads() {
  TableLock = 0;
  Known = 0;
  for (int I = 0; I != Allocated; ++I)
    entry(I).Tid = 0;
}

int discoverThreads() {
  bool Foreign = isProcForeign();
  Numbers Tasks("/proc/self/task");
  int Count = 0;
  for (int Listed; (Listed = Tasks.next()) >= 0; ++Count) {
    int Tid = Foreign ? innerThreadId(Listed) : Listed;
    if (Tid == writerThreadId() || findThread(Tid))
      continue;
    Locked Guard(TableLock);
    if (!findThread(Tid) && threadExists(Shared.Pid, Tid))
      addThread(freeEntry(), Tid);
  }
  return Count;
}

int countKnownThreads() { return Known; }

void removeExitedThreads() {
  for (int I = 0; I != Allocated; ++I) {
    if (!entry(I).Tid)
      continue;
    Thread &T = *entry(I).Record;
    if (threadExists(Shared.Pid, T.Tid))
      continue;
    closeClocks(T);
    entry(I).Tid = 0;
    --Known;
  }
}

void forgetThreadNames() {
  forEachThread([](Thread &T) { T.Unnamed = true; });
}

} // namespace fpchain::profile
