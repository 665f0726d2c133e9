// What -p adds to a program and `fpchain record` preloads: a constructor that
// starts the sampler, and stand-ins for the few functions of libc whose callers
// could otherwise tell that it is there.
//
// The stand-ins are weak, so a program's or a sanitizer's own take precedence.
// The sampler works without them.
#include "Owner.h"
#include "fpchain/profile.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <threads.h>
#include <unistd.h>

// In a static link, where dlsym finds nothing, libc has these second names.
extern "C" {
[[gnu::weak]] int __pthread_create(pthread_t *, const pthread_attr_t *,
                                   void *(*)(void *), void *) noexcept;
[[gnu::weak]] int __sigaction(int, const struct sigaction *,
                              struct sigaction *) noexcept;
}

using namespace fpchain::profile;

namespace {

// A weak reference takes nothing out of an archive, but these do.
[[gnu::used, gnu::retain]] const struct {
  decltype(&thrd_create) ForPthreadCreate = thrd_create;
  decltype(&signal) ForSigaction = signal;
  decltype(&fpchain_profile_stop) ForSampler = fpchain_profile_stop;
} LinkerAnchors;

template <class Function> class Next {
public:
  Function *get(const char *Name, Function *InStaticLink) {
    if (!Found)
      Found = __pthread_create
                  ? InStaticLink
                  : reinterpret_cast<Function *>(dlsym(RTLD_NEXT, Name));
    return Found;
  }

private:
  std::atomic<Function *> Found;
};

auto *nextPthreadCreate() {
  static Next<decltype(__pthread_create)> Cache;
  return Cache.get("pthread_create", __pthread_create);
}

auto *nextSigaction() {
  static Next<decltype(__sigaction)> Cache;
  return Cache.get("sigaction", __sigaction);
}

auto *nextExit() {
  static Next<void(int)> Cache;
  return Cache.get("_exit", nullptr);
}

std::atomic<const Sampler *> Elected;

[[gnu::constructor(101)]] void startSampler() {
  if (Elected)
    return;
  int Saved = errno;
  // dlsym is not safe in a signal handler, and these two have to be.
  nextSigaction();
  nextExit();
  nextPthreadCreate();
  if (const Sampler *Found = findOwner().Entry) {
    Found->StartOnce();
    Elected = Found;
  }
  errno = Saved;
}

/// Carries a thread's function to it. malloc would give the thread an arena.
struct Launch {
  std::atomic<void *(*)(void *)> Function; // null when free
  void *Argument;
};
Launch Launches[512];

void *launchThread(void *Pointer) {
  auto &L = *static_cast<Launch *>(Pointer);
  void *Argument = L.Argument;
  auto *Function = L.Function.exchange(nullptr);
  Elected.load()->EnterThread();
  [[clang::musttail]] return Function(Argument);
}

/// A sample during a handler on the program's signal stack puts a second frame
/// of the kernel's there. Once the program has set up a stack that may be too
/// small for that, such handlers run with the sampler's signal blocked.
constexpr size_t RoomySignalStackBytes = 32 << 10;
std::atomic<bool> ShieldHandlers;

unsigned long &firstWord(sigset_t &Set) {
  return *reinterpret_cast<unsigned long *>(&Set);
}

void shieldInstalledHandlers() {
  for (int Signal = 1; Signal < NSIG; ++Signal) {
    SignalAction Action;
    if (Signal == SampleSignal ||
        syscall(SYS_rt_sigaction, Signal, nullptr, &Action,
                sizeof Action.Mask) ||
        !(Action.Flags & SA_ONSTACK))
      continue;
    Action.Mask.Words[0] |= SampleSignalBit;
    syscall(SYS_rt_sigaction, Signal, &Action, nullptr, sizeof Action.Mask);
  }
}

/// For the calls that refuse a process with several threads.
int callAsOnlyThread(long Number, long First, long Second) {
  int Saved = errno;
  long Result = syscall(Number, First, Second);
  const Sampler *S = Elected;
  if (Result == 0 || !S || (errno != EINVAL && errno != EUSERS))
    return int(Result);
  Result = S->CallAlone(Number, First, Second);
  errno = Result ? int(-Result) : Saved;
  return Result ? -1 : 0;
}

} // namespace

#define STAND_IN extern "C" [[gnu::weak, gnu::visibility("default")]]

// The writer would find the thread, but too late for a short one, and could not
// give it a signal stack before its first sample.
STAND_IN int pthread_create(pthread_t *Handle, const pthread_attr_t *Attributes,
                            void *(*Function)(void *),
                            void *Argument) noexcept {
  // A library's constructor runs before the program's.
  startSampler();
  for (Launch &L : Launches) {
    void *(*Free)(void *) = nullptr;
    if (!Elected || !L.Function.compare_exchange_strong(Free, Function))
      continue;
    L.Argument = Argument;
    int Error = nextPthreadCreate()(Handle, Attributes, launchThread, &L);
    if (Error)
      L.Function = nullptr;
    return Error;
  }
  return nextPthreadCreate()(Handle, Attributes, Function, Argument);
}

STAND_IN int sigaltstack(const stack_t *New, stack_t *Old) noexcept {
  if (New && !(New->ss_flags & SS_DISABLE) &&
      New->ss_size < RoomySignalStackBytes && !ShieldHandlers.exchange(true))
    shieldInstalledHandlers();
  const Sampler *S = Elected;
  if (!S)
    return int(syscall(SYS_sigaltstack, New, Old));
  int Error = S->SwapSignalStack(New, Old);
  if (Error)
    errno = Error;
  return Error ? -1 : 0;
}

STAND_IN int sigaction(int Signal, const struct sigaction *New,
                       struct sigaction *Old) noexcept {
  if (!ShieldHandlers)
    return nextSigaction()(Signal, New, Old);
  struct sigaction Shielded;
  if (New && (New->sa_flags & SA_ONSTACK)) {
    Shielded = *New;
    firstWord(Shielded.sa_mask) |= SampleSignalBit;
    New = &Shielded;
  }
  int Result = nextSigaction()(Signal, New, Old);
  if (!Result && Old && (Old->sa_flags & SA_ONSTACK))
    firstWord(Old->sa_mask) &= ~SampleSignalBit;
  return Result;
}

// The usual end of a forked child, which would lose its last samples.
STAND_IN void _exit(int Status) {
  if (const Sampler *S = Elected)
    S->Stop();
  if (auto *Exit = nextExit())
    Exit(Status);
  for (;;)
    syscall(SYS_exit_group, Status);
}

STAND_IN int unshare(int Flags) noexcept {
  return callAsOnlyThread(SYS_unshare, Flags, 0);
}

STAND_IN int setns(int Fd, int Type) noexcept {
  return callAsOnlyThread(SYS_setns, Fd, Type);
}
