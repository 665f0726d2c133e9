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
sighandler_t bsd_signal(int, sighandler_t) noexcept;
}

using namespace fpchain::profile;

namespace {

// A weak reference takes nothing out of an archive, but these do.
[[gnu::used, gnu::retain]] const struct {
  decltype(&thrd_create) ForPthreadCreate = thrd_create;
  decltype(&bsd_signal) ForSigaction = bsd_signal;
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

auto *nextSignal() {
  static Next<decltype(bsd_signal)> Cache;
  return Cache.get("signal", bsd_signal);
}

auto *nextExit() {
  static Next<void(int)> Cache;
  return Cache.get("_exit", nullptr);
}

std::atomic<const Sampler *> Elected;
/// The same, if it has the entries of version 2.
std::atomic<const Sampler *> Extended;
std::atomic<bool> HasSmallSignalStack;

[[gnu::constructor(101)]] void startSampler() {
  if (Elected)
    return;
  int Saved = errno;
  // dlsym is not safe in a signal handler, and these three have to be.
  nextSigaction();
  nextSignal();
  nextExit();
  nextPthreadCreate();
  if (Owner Found = findOwner(); Found.Entry) {
    Found.Entry->StartOnce();
    Elected = Found.Entry;
    Extended = Found.Version >= 2 ? Found.Entry : nullptr;
  }
  if (Extended && HasSmallSignalStack)
    Extended.load()->ShieldSmallStacks();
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

/// For the calls that may fail because of the sampler's thread or memory.
int retryAlone(long Number, long First, long Second) {
  int Saved = errno;
  long Result = syscall(Number, First, Second);
  const Sampler *S = Elected;
  bool MayHelp = Number == SYS_mlockall ? errno == ENOMEM
                                        : errno == EINVAL || errno == EUSERS;
  if (Result == 0 || !S || !MayHelp)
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
      New->ss_size < RoomySignalStackBytes) {
    HasSmallSignalStack = true;
    if (const Sampler *S = Extended)
      S->ShieldSmallStacks();
  }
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
  const Sampler *S = Extended;
  struct sigaction Wrapped;
  if (S && New) {
    Wrapped = *New;
    S->WrapAction(Signal, &Wrapped);
    New = &Wrapped;
  }
  int Result = nextSigaction()(Signal, New, Old);
  if (S && !Result && Old)
    S->UnwrapAction(Old);
  return Result;
}

STAND_IN sighandler_t signal(int Signal, sighandler_t Handler) noexcept {
  const Sampler *S = Extended;
  if (!S || Handler == SIG_ERR)
    return nextSignal()(Signal, Handler);
  struct sigaction Action = {};
  Action.sa_handler = Handler;
  S->WrapAction(Signal, &Action);
  Action.sa_handler = nextSignal()(Signal, Action.sa_handler);
  S->UnwrapAction(&Action);
  return Action.sa_handler;
}

// What glibc turns a call of signal into under -std=c11 or _POSIX_C_SOURCE.
STAND_IN sighandler_t __sysv_signal(int Signal, sighandler_t Handler) noexcept {
  if (Handler == SIG_ERR) {
    errno = EINVAL;
    return SIG_ERR;
  }
  struct sigaction New = {}, Old;
  New.sa_handler = Handler;
  New.sa_flags = SA_RESETHAND | SA_NODEFER | SA_INTERRUPT;
  return sigaction(Signal, &New, &Old) ? SIG_ERR : Old.sa_handler;
}

STAND_IN sighandler_t sysv_signal(int Signal, sighandler_t Handler) noexcept {
  return __sysv_signal(Signal, Handler);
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

STAND_IN void _Exit(int Status) noexcept { _exit(Status); }

STAND_IN int unshare(int Flags) noexcept {
  return retryAlone(SYS_unshare, Flags, 0);
}

STAND_IN int setns(int Fd, int Type) noexcept {
  return retryAlone(SYS_setns, Fd, Type);
}

STAND_IN int mlockall(int Flags) noexcept {
  return retryAlone(SYS_mlockall, Flags, 0);
}

// On 32-bit targets, the libcs do not agree on the type of a limit.
#ifdef __LP64__
static int changeLimit(int Pid, int Resource, const uint64_t *New,
                       uint64_t *Old) {
  constexpr int PendingSignals = 11; // RLIMIT_SIGPENDING
  if (const Sampler *S = Extended;
      S && New && Resource == PendingSignals && (!Pid || Pid == getpid()))
    S->LimitSignals(*New);
  return int(syscall(SYS_prlimit64, Pid, Resource, New, Old));
}

STAND_IN int setrlimit(int Resource, const uint64_t *New) noexcept {
  return changeLimit(0, Resource, New, nullptr);
}

STAND_IN int setrlimit64(int Resource, const uint64_t *New) noexcept {
  return changeLimit(0, Resource, New, nullptr);
}

STAND_IN int prlimit(int Pid, int Resource, const uint64_t *New,
                     uint64_t *Old) noexcept {
  return changeLimit(Pid, Resource, New, Old);
}

STAND_IN int prlimit64(int Pid, int Resource, const uint64_t *New,
                       uint64_t *Old) noexcept {
  return changeLimit(Pid, Resource, New, Old);
}
#endif
