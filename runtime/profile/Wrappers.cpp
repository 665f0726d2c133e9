#include "Wrappers.h"

#include "Clocks.h"
#include "Parking.h"

#include <utility>

namespace fpchain::profile {
namespace {

std::atomic<bool> Shielding;

/// A wrapper keeps its handler for good, so it can stand in for it anywhere: a
/// program that reads it by a raw system call may call it or install it again.
constexpr size_t MaxHandlers = 32;
std::atomic<SignalHandler> Wrapped[MaxHandlers];

/// A shielded handler is entered with the sampler's signal blocked, and that
/// ends here. Returns whether the caller has to end a hold.
[[gnu::noinline]] FPCHAIN_REALIGN_STACK bool enterHandler(int Signal) {
  if (!Shielding && !mayPark(Signal))
    return false;
  bool Held = false;
  SignalSet Mask;
  {
    SignalsBlocked Blocked;
    stack_t Stack;
    if (Shielding && Blocked.Saved.has(Shared.Signal) &&
        !sys(SYS_sigaltstack, 0, &Stack)) {
      // With SS_AUTODISARM the size is not to be had.
      bool Small = isOnSmallStack(Stack) || (Stack.ss_flags & SS_DISABLE);
      Thread *T = Small ? findThread(threadId()) : nullptr;
      if (T) {
        Locked Guard(TableLock);
        Held = markHeld(*T, reinterpret_cast<uintptr_t>(&Stack),
                        Blocked.Saved.has(Signal) ? Signal : 0);
      }
      if (!T || awaitSilence(*T))
        Blocked.Saved.remove(Shared.Signal);
    }
    Mask = Blocked.Saved;
  }
  if (mayPark(Signal))
    parkWriter(Signal, Mask);
  return Held;
}

/// The return from the signal unblocks the sampler's.
[[gnu::noinline]] FPCHAIN_REALIGN_STACK void leaveHandler() {
  SignalsBlocked Blocked;
  Blocked.Saved.add(Shared.Signal);
  if (Thread *T = findThread(threadId()))
    endHold(*T);
}

/// The last two arguments mean nothing without SA_SIGINFO, and are only passed
/// on.
template <size_t Slot>
void wrapper(int Signal, siginfo_t *Info, void *Context) {
  SignalHandler Handler = Wrapped[Slot];
  if (!enterHandler(Signal)) [[clang::musttail]]
    return Handler(Signal, Info, Context);
  Handler(Signal, Info, Context);
  leaveHandler();
}

template <class> struct WrapperTable;
template <size_t... Slots> struct WrapperTable<std::index_sequence<Slots...>> {
  static constexpr SignalHandler All[] = {wrapper<Slots>...};
};
constexpr auto &Wrappers =
    WrapperTable<std::make_index_sequence<MaxHandlers>>::All;

/// Null if all are taken.
SignalHandler wrapperOf(SignalHandler Handler) {
  for (size_t Slot = 0; Slot != MaxHandlers; ++Slot) {
    SignalHandler Found = nullptr;
    if (Handler == Wrappers[Slot] ||
        Wrapped[Slot].compare_exchange_strong(Found, Handler) ||
        Found == Handler)
      return Wrappers[Slot];
  }
  return nullptr;
}

/// Returns whether it changed anything.
bool wrap(int Signal, unsigned long Flags, SignalHandler &Handler,
          SignalSet &Mask) {
  // Only code that goes around libc can have blocked the signal itself.
  if (!Shared.Signal || Mask.has(Shared.Signal) ||
      reinterpret_cast<uintptr_t>(Handler) <= 1) // SIG_DFL or SIG_IGN
    return false;
  bool Shield = Shielding && (Flags & SA_ONSTACK);
  if (!Shield && !isCrash(Signal))
    return false;
  if (SignalHandler Wrapper = wrapperOf(Handler))
    Handler = Wrapper;
  if (Shield)
    Mask.add(Shared.Signal);
  return true;
}

SignalSet &maskOf(struct sigaction *Action) {
  return *reinterpret_cast<SignalSet *>(&Action->sa_mask);
}

} // namespace

void shieldSmallStacks() {
  if (Shielding.exchange(true))
    return;
  for (int Signal = 1; Signal < NSIG; ++Signal) {
    SignalAction Action;
    if (Signal != Shared.Signal &&
        !swapSignalAction(Signal, nullptr, &Action) &&
        (Action.Flags & SA_ONSTACK) &&
        wrap(Signal, Action.Flags, Action.Handler, Action.Mask))
      swapSignalAction(Signal, &Action, nullptr);
  }
}

void wrapAction(int Signal, struct sigaction *Action) {
  noteNewAction(Signal);
  wrap(Signal, Action->sa_flags, Action->sa_sigaction, maskOf(Action));
}

void unwrapAction(struct sigaction *Action) {
  if (Shielding && Shared.Signal && (Action->sa_flags & SA_ONSTACK))
    maskOf(Action).remove(Shared.Signal);
  for (size_t Slot = 0; Slot != MaxHandlers && Wrapped[Slot]; ++Slot)
    if (Action->sa_sigaction == Wrappers[Slot])
      Action->sa_sigaction = Wrapped[Slot];
}

} // namespace fpchain::profile
