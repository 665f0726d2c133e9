#include "Threads.h"

#include "Writer.h"

#include <linux/perf_event.h>
#include <sys/resource.h>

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
Locked::Lock TableLock;
std::atomic<int> Tids[MaxThreads]; // 0 for a free entry
Thread *Entries[MaxThreads];
std::atomic<int> Allocated, Known;

template <class Visitor> void forEachThread(Visitor Visit) {
  for (int I = 0; I != Allocated; ++I)
    if (Tids[I])
      Visit(*Entries[I]);
}

char *signalStackOf(Thread *T) {
  return reinterpret_cast<char *>(T) - WorkStackBytes - SignalStackBytes;
}

/// Returns the index of a free entry, or -1.
int freeEntry() {
  for (int I = 0; I != Allocated; ++I)
    if (!Tids[I])
      return I;
  constexpr size_t StackBytes = GuardBytes + SignalStackBytes + WorkStackBytes;
  char *Memory = Allocated == MaxThreads
                     ? nullptr
                     : mapMemory(StackBytes + sizeof(Thread));
  if (!Memory)
    return -1;
  sys(SYS_mprotect, Memory, GuardBytes, PROT_NONE);
  Entries[Allocated] = reinterpret_cast<Thread *>(Memory + StackBytes);
  return Allocated++;
}

/// The writer needs a few for the files that it reads.
bool leavesSpareDescriptors(int Fd) {
  uint64_t Limits[2];
  return sys(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, Limits) ||
         uint64_t(Fd) + 8 < Limits[0];
}

/// Returns a file descriptor or a negated errno value.
int createEvent(int Tid) {
  perf_event_attr Attr;
  __builtin_memset_inline(&Attr, 0, sizeof Attr);
  Attr.size = PERF_ATTR_SIZE_VER0;
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_CPU_CLOCK;
  Attr.sample_period = Shared.Period;
  Attr.exclude_kernel = Attr.exclude_hv = true;
  int Fd = sys(SYS_perf_event_open, &Attr, Tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (Fd < 0)
    return Fd;
  f_owner_ex Owner = {F_OWNER_TID, Tid};
  long Error = leavesSpareDescriptors(Fd)
                   ? sys(SYS_fcntl, Fd, F_SETOWN_EX, &Owner)
                   : -EMFILE;
  if (!Error)
    Error = sys(SYS_fcntl, Fd, F_SETSIG, SampleSignal);
  if (!Error)
    Error = sys(SYS_fcntl, Fd, F_SETFL, O_ASYNC);
  if (Error)
    sys(SYS_close, Fd);
  return Error ? int(Error) : Fd;
}

void closeEvent(Thread &T) {
  if (T.Event >= 0)
    sys(SYS_close, T.Event);
  T.Event = -1;
  T.HasEvent = T.TriedEvent = T.Muted = false;
}

void switchEvent(Thread &T, bool On) {
  if (T.Event >= 0)
    sys(SYS_ioctl, T.Event,
        On ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

/// No tick will pay the thread's debt now, so its last stack gets it.
void settle(Thread &T) {
  if (T.Busy.exchange(true))
    return;
  T.enqueue(T.Time.settle(), 0);
  T.Busy = false;
}

Thread *addThread(int Index, int Tid) {
  if (Index < 0)
    return nullptr;
  Thread &T = *Entries[Index];
  T.Tid = Tid;
  T.Time.open(Tid);
  T.Event = -1;
  T.HasEvent = T.TriedEvent = T.Muted = false;
  T.Signals = T.SignalsSeen = 0;
  T.Unnamed = true;
  T.Busy = false;
  T.SilentSince = T.Depth = 0;
  Tids[Index] = Tid;
  ++Known;
  if (Shared.Sampling)
    T.Time.switchTimer(true);
  return &T;
}

bool blocksSampleSignal(int Tid) {
  Lines Status(TaskFile(Tid, "status").str());
  while (const char *Line = Status.next())
    if (consume(Line, "SigBlk:"))
      return consumeNumber(Line, 16) & SampleSignalBit;
  return false;
}

} // namespace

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
    if (Tids[I].load(std::memory_order_acquire) == Tid)
      return Entries[I];
  return nullptr;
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
      if (Entries[I]->isOwnSignalStack(Setting))
        T = addThread(I, Tid);
    if (!T)
      T = addThread(freeEntry(), Tid);
    if (T && T->coverSignalStack(Setting))
      sys(SYS_sigaltstack, &Setting, 0);
  }
  if (Shared.UseEvents)
    wakeWriter();
}

int swapSignalStack(const stack_t *New, stack_t *Old) {
  Thread *T = findThread(threadId());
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
    Tids[I] = 0;
}

int discoverThreads() {
  return forEachNumber("/proc/self/task", [](int Tid) {
    if (Tid == writerThreadId() || findThread(Tid))
      return;
    Locked Guard(TableLock);
    // The /proc of another pid namespace has other numbers.
    if (!findThread(Tid) && threadExists(Shared.Pid, Tid))
      addThread(freeEntry(), Tid);
  });
}

int countKnownThreads() { return Known; }

void removeExitedThreads() {
  for (int I = 0; I != Allocated; ++I) {
    if (!Tids[I])
      continue;
    Thread &T = *Entries[I];
    if (threadExists(Shared.Pid, T.Tid))
      continue;
    closeEvent(T);
    T.Time.close();
    settle(T);
    Tids[I] = 0;
    --Known;
  }
}

void openEvents() {
  forEachThread([](Thread &T) {
    if (T.TriedEvent || !Shared.UseEvents)
      return;
    T.TriedEvent = true;
    int Fd = createEvent(T.Tid);
    if (Fd < 0) {
      if (Fd != -ESRCH && Fd != -EMFILE && Fd != -ENFILE && Fd != -ENOMEM)
        Shared.UseEvents = false;
      return;
    }
    T.Event = Fd;
    T.HasEvent = true;
    if (!Shared.QuietTimers)
      T.Time.switchTimer(false);
  });
}

void closeEvents() { forEachThread(closeEvent); }

void startClocks() {
  Locked Guard(TableLock);
  Shared.Sampling = true;
  forEachThread([](Thread &T) {
    T.Time.skipToNow();
    switchEvent(T, !T.Muted);
    T.Time.switchTimer(!T.HasEvent || Shared.QuietTimers);
  });
}

void stopClocks() {
  Locked Guard(TableLock);
  Shared.Sampling = false;
  forEachThread([](Thread &T) {
    switchEvent(T, false);
    T.Time.switchTimer(false);
    settle(T);
  });
}

bool muteBlockedThreads() {
  forEachThread([](Thread &T) {
    if (T.Event < 0)
      return;
    uint32_t Signals = T.Signals;
    bool Silent = Signals == T.SignalsSeen;
    T.SignalsSeen = Signals;
    // A thread that was preempted in the handler has the signal blocked too, so
    // only one that runs on in silence counts.
    if (Silent) {
      Nanoseconds Now = readClock(threadClock(T.Tid));
      if (!T.SilentSince)
        T.SilentSince = Now;
      if (Now < T.SilentSince + 8 * Shared.Period)
        return;
      T.SilentSince = Now;
    } else {
      T.SilentSince = 0;
    }
    bool Mute = Silent && blocksSampleSignal(T.Tid);
    if (Mute || T.Muted)
      T.Time.skipToNow();
    if (Mute != T.Muted)
      switchEvent(T, !Mute);
    T.Muted = Mute;
  });
  bool Any = false;
  forEachThread([&](Thread &T) { Any |= T.Muted; });
  return Any;
}

void skipLostTime() {
  forEachThread([](Thread &T) { T.Time.skipToNow(); });
}

void forgetThreadNames() {
  forEachThread([](Thread &T) { T.Unnamed = true; });
}

} // namespace fpchain::profile
