#include "Parking.h"

#include "Writer.h"

namespace fpchain::profile {
namespace {

constexpr int MaxParkings = 8;
std::atomic<int> Parkings;

/// The end of a one-shot handler may leave no trace.
constexpr Nanoseconds LongestOneShot = 60 * Second;

} // namespace

std::atomic<Parking *> WritersParking;

bool mayPark(int Signal) {
  return isCrash(Signal) && Parkings < MaxParkings && Shared.Sampling;
}

void parkWriter(int Signal, SignalSet Mask) {
  ++Parkings;
  // A handler that can be entered again is made to recover.
  SignalAction Action;
  bool OneShot = !Mask.has(Signal);
  if (OneShot && (swapSignalAction(Signal, nullptr, &Action) || Action.Handler))
    return;
  Parking *P = WritersParking;
  uint32_t Expected = Parking::Idle;
  if (!P || Shared.Pid != processId() ||
      !P->State.compare_exchange_strong(Expected, Parking::Claimed))
    return;
  P->Tid = threadId();
  P->Signal = Signal;
  P->SampleSignal = Shared.Signal;
  P->Mask = Mask;
  P->OneShot = OneShot;
  P->State = Parking::Asked;
  wakeWriter();
  for (int Tries = 0; Tries != 20 && P->State == Parking::Asked; ++Tries)
    waitWhileEqual(P->State, Parking::Asked, 50 * Millisecond);
}

void noteNewAction(int Signal) {
  if (Parking *P = WritersParking;
      P && P->Signal == Signal && Shared.Pid == processId())
    P->OneShot = false;
}

void Parking::wait() {
  TaskFile Status = TaskFile::of(Tid, "status");
  State = Parked;
  wakeAll(State);
  Nanoseconds Waited = 0;
  for (Nanoseconds Pause = Millisecond; State == Parked; Waited += Pause) {
    Pause = Pause < 50 * Millisecond ? 2 * Pause : Pause;
    waitWhileEqual(State, Parked, Pause);
    SignalSet Blocked;
    if (!readBlockedSignals(Status.str(), Blocked))
      break;
    // libc blocks every signal for a moment, in fork for one.
    bool InHandler = Mask.has(Signal)
                         ? sameBytes(&Blocked, &Mask, sizeof Mask) ||
                               Blocked.has(SampleSignal)
                         : OneShot && Waited < LongestOneShot;
    if (!InHandler)
      break;
  }
  State = Idle;
}

void Parking::release() {
  uint32_t Expected = Parked;
  if (State.compare_exchange_strong(Expected, Claimed))
    wakeAll(State);
}

} // namespace fpchain::profile
