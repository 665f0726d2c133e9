// The signal handler, which walks the stack and queues it.
#include "Objects.h"
#include "Python.h"
#include "Writer.h"
#include "formats/PerfData.h"
#include "fpchain/walk.h"

#include <linux/prctl.h>
#include <ucontext.h>

namespace fpchain::profile {
namespace {

SignalAction Displaced;

struct Interrupt {
  Thread &T;
  const ucontext_t *Context;
  bool FromTimer;
};

uint16_t describe(fpchain_end End) {
  if (End == FPCHAIN_END_COMPLETE)
    return perfdata::StackWhole;
  return End == FPCHAIN_END_BUFFER_FULL ? perfdata::StackCut
                                        : perfdata::StackBroken;
}

void captureStack(Thread &T, const ucontext_t *Context) {
  fpchain_walk_result Walk = walkWithPython(T, Context);
  T.Depth = Walk.count;
  T.Verdict = describe(Walk.end);
  // The last entry of a broken stack may be any number.
  bool Doubtful = T.Verdict == perfdata::StackBroken && T.Depth > 1;
  T.OutsideObjects = announceObjects(T.Pcs, T.Depth - Doubtful);
}

void readName(Thread &T) {
  char Name[ThreadNameBytes];
  if (sys(SYS_prctl, PR_GET_NAME, Name) || sameBytes(Name, T.Name, sizeof Name))
    return;
  copyBytes(T.Name, Name, sizeof Name);
  T.Unnamed = true;
}

void takeSample(void *Argument) {
  auto [T, Context, FromTimer] = *static_cast<Interrupt *>(Argument);
  printPostedWarning();
  Charge C = T.Time.chargeSignal(FromTimer, T.HasEvent);
  if (!C.User && !C.Kernel)
    return;
  if (!C.SameStack)
    captureStack(T, Context);
  readName(T);
  T.enqueue(C.User, 0);
  T.enqueue(C.Kernel, perfdata::InKernel);
  T.Time.markEndOfSample();
}

/// Gives the signal back to libc and has it delivered again, so that a thread
/// is cancelled on its own stack and with its own mask. The writer then claims
/// the signal anew.
void passOn(siginfo_t *Info) {
  swapSignalAction(Shared.Signal, &Displaced, nullptr);
  resendSignal(Info);
  hurryWriter();
}

FPCHAIN_REALIGN_STACK void onSignal(int, siginfo_t *Info, void *Context) {
  if (!isFromClock(*Info))
    return passOn(Info);
  auto *Interrupted = static_cast<ucontext_t *>(Context);
  Thread *T = findCallingThread(Interrupted->uc_stack);
  if (!T)
    return;
  T->Signals.fetch_add(1, std::memory_order_relaxed);
  if (!Shared.Sampling)
    return;
  if (T->Busy.exchange(true))
    return;
  // Returning from the handler installs the signal stack in its context.
  T->coverSignalStack(Interrupted->uc_stack);
  Interrupt Argument = {*T, Interrupted, Info->si_code == SI_TIMER};
  if (T->hasRoomBelow(&Argument))
    takeSample(&Argument);
  else
    fpchain_call_on_stack(&Argument, takeSample, T->workStack());
  T->Busy.store(false, std::memory_order_release);
}

} // namespace

void Thread::enqueue(Nanoseconds Weight, uint16_t Misc) {
  if (!Weight || !Depth)
    return;
  Nanoseconds Interval = HasEvent ? Shared.Period : samplingInterval();
  uint32_t Intervals =
      Weight <= Interval ? 1 : divide(Weight + Interval / 2, Interval);
  Sample *S = Shared.Queue.reserve(Depth);
  if (!S) {
    Shared.Dropped += Intervals;
    return;
  }
  S->Time = Time.timeOfSample();
  S->Weight = Weight;
  S->Intervals = Intervals;
  S->Tid = Tid;
  S->IsCode = false;
  S->OutsideObjects = OutsideObjects;
  S->Misc = Misc | Verdict;
  if ((S->Renamed = Unnamed.exchange(false)))
    copyBytes(S->Name, Name, sizeof Name);
  // Readers take every entry but the first for a return address, and look up
  // the byte before it.
  uintptr_t *To = S->pcs();
  bool Trusted = false;
  for (size_t I = 0, Count = Depth; I != Count; ++I) {
    To[I] = reinterpret_cast<uintptr_t>(Pcs[I]) +
            (I && !fpchain_is_return_address(Kinds[I]));
    Trusted |= Kinds[I] == FPCHAIN_ENTRY_TRUSTED;
  }
  if (Trusted)
    S->Misc |= perfdata::OnTrust;
  if (Shared.Queue.commit(*S))
    wakeWriter();
}

void resendSignal(siginfo_t *Info) {
  int Pid = processId(), Tid = threadId();
  if (sys(SYS_rt_tgsigqueueinfo, Pid, Tid, Shared.Signal, Info))
    sys(SYS_tgkill, Pid, Tid, Shared.Signal);
}

bool claimSampleSignal() {
  SignalAction Current;
  if (swapSignalAction(Shared.Signal, nullptr, &Current) ||
      Current.Handler == onSignal)
    return false;
  constexpr unsigned long HasRestorer = 0x04000000;
  void *Restorer = fpchain_signal_return();
  SignalAction Ours = {onSignal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, Restorer,
                       allSignals()};
  if (Restorer)
    Ours.Flags |= HasRestorer;
  // The kernel stores what it displaces only after the handler can run.
  Displaced = Current;
  swapSignalAction(Shared.Signal, &Ours, &Displaced);
  return true;
}

} // namespace fpchain::profile
