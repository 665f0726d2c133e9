#include "record/offcpu/OffCpu.h"

#include "process/LiveMemory.h"
#include "record/Console.h"
#include "record/Session.h"
#include "record/copy/Copy.h"
#include "record/offcpu/PausedCall.h"
#include "record/offcpu/ReturnTrap.h"

namespace fpchain::record {
namespace {

/// A wait is looked at when it is this old, and within one more interval.
constexpr Nanoseconds LookAfter = 100 * Microsecond,
                      LookInterval = 300 * Microsecond;
/// A long wait is written in pieces, so that a killed recorder leaves most.
constexpr Nanoseconds Piece = Second;

struct Wait {
  /// The start of the part that has not been written.
  Nanoseconds Since = 0;
  /// With no frames until they are known.
  Stack User = {};
  std::vector<uint64_t> KernelPcs = {};
  /// Those of the sample at the switch.
  std::optional<unwind::Registers> Registers = {};
  /// When we had read it. That counts only if the wait went on beyond.
  Nanoseconds ReadUntil = 0;
  Stack Read = {};
  bool IsTrapped = false;
};

struct Thread {
  std::optional<Wait> Current;
  /// From the sample that comes just before a switch.
  Wait Next;
  /// The waits that have ended in a call that has not been seen to return.
  std::unique_ptr<ReturnTrap> Trap;
  Nanoseconds Owed = 0;
  Stack OwedStack;
  /// The call that a pause has restarted.
  std::optional<PausedCall> Restarted;
  /// Short waits that have not been written: those with a stack, and without.
  Nanoseconds Brief = 0, Unseen = 0;
};

class OffCpuEngine final : public Engine {
public:
  OffCpuEngine(Session &S, int Program);

  Nanoseconds interval() const override {
    return SeesKernel ? 5 * Millisecond : LookInterval;
  }
  void poll() override;
  void finish() override;
  void threadHeld(pid_t Tid) override;
  void threadExited(Process &P, pid_t Tid, Nanoseconds When) override;
  void execBegins(Process &P, Nanoseconds When) override {
    threadExited(P, P.Pid, When);
  }

private:
  void handle(const Record &R);
  void findSleepers();
  void look(Process &P, pid_t Tid, Thread &T);
  Stack lookAtCall(Process &P, pid_t Tid, Thread &T, const BlockedCall &Call);
  void writePiece(Process &P, pid_t Tid, Thread &T, Nanoseconds Until);
  void account(Process &P, pid_t Tid, Thread &T, Nanoseconds Until);
  void settle(Process &P, pid_t Tid, Thread &T, bool ForGood);
  void write(Process &P, pid_t Tid, Nanoseconds Length, const Stack &User,
             const std::vector<uint64_t> &KernelPcs = {});

  Session &S;
  Series &Waits;
  bool SeesKernel = maySampleKernel();
  RingSet &Buffers;
  std::optional<EventSet> Events;
  std::map<pid_t, Thread> Threads;
  /// Those that need attention before the next piece is due.
  std::set<pid_t> Unsettled;
  std::optional<uint64_t> LostAtSearch;
  Nanoseconds NextPiece, Stackless = 0, Time = 0;
};

} // namespace

OffCpuEngine::OffCpuEngine(Session &S, int Program)
    : S(S),
      Waits(S.Profile.addSeries(PERF_COUNT_SW_CONTEXT_SWITCHES, 0, "off-cpu")),
      Buffers(S.Buffers.add(SeesKernel ? S.sampleRings().Bytes : 128 << 10,
                            /*WakeAtOnce=*/false)),
      NextPiece(now() + Piece / 10) {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_DUMMY);
  Attr.inherit = Attr.context_switch = true;
  if (SeesKernel) {
    Attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    Attr.sample_period = 1;
    Attr.exclude_kernel = false;
    if (Program < 0)
      requestStack(Attr, 8 << 10);
    S.HasKernelFrames = true;
  }
  Events.emplace(S.Targets, Buffers, Attr,
                 [this](const Record &R) { handle(R); });
  Events->Program = Program;
  Events->addAll();
  if (S.Targets.AwaitsExec)
    LostAtSearch = 0;
}

void OffCpuEngine::write(Process &P, pid_t Tid, Nanoseconds Length,
                         const Stack &User,
                         const std::vector<uint64_t> &KernelPcs) {
  if (!Length)
    return;
  if (User.Pcs.empty())
    Stackless += Length;
  S.Profile.sample(Waits, P, Tid, Time, User, KernelPcs, Length);
}

/// Writes what a trap was set for, if it has sprung or now never will.
void OffCpuEngine::settle(Process &P, pid_t Tid, Thread &T, bool ForGood) {
  if (!T.Trap || (T.Current && T.Current->IsTrapped))
    return;
  std::optional<Stack> Whole = T.Trap->collect(P);
  if (!Whole && !ForGood)
    return;
  write(P, Tid, std::exchange(T.Owed, 0), Whole ? *Whole : T.OwedStack);
  T.Trap.reset();
}

/// Takes the current wait up to a time at which it is known to have gone on.
void OffCpuEngine::account(Process &P, pid_t Tid, Thread &T,
                           Nanoseconds Until) {
  Wait &W = *T.Current;
  if (Until <= W.Since)
    return;
  Nanoseconds Length = Until - std::exchange(W.Since, Until);
  bool IsProved = W.ReadUntil && W.ReadUntil < Until;
  const Stack &User = IsProved ? W.Read : W.User;
  if (IsProved && W.IsTrapped) {
    T.Owed += Length;
    T.OwedStack = User;
  } else if (User.Pcs.empty()) {
    T.Unseen += Length;
  } else if (Length >= LookAfter) {
    write(P, Tid, Length, User, W.KernelPcs);
  } else if ((T.Brief += Length) >= S.Asked.period()) {
    // There can be very many, so they are sampled by time, as the CPU is.
    write(P, Tid, std::exchange(T.Brief, 0), User, W.KernelPcs);
  }
}

void OffCpuEngine::handle(const Record &R) {
  Process *P = S.Targets.ownerOf(R.Tid);
  if (!P)
    return;
  Time = R.Time;
  Thread &T = Threads[R.Tid];
  if (R.Walked) {
    T.Next.User = R.Walked->User;
    T.Next.KernelPcs = R.Walked->KernelPcs;
    return;
  }
  if (R.Type == PERF_RECORD_SAMPLE) {
    const perf_event_attr &Attr = Events->attributes();
    Sample Taken(R, Attr);
    T.Next.User = walkSample(*P, Taken, Attr);
    T.Next.KernelPcs = Taken.KernelPcs;
    if (T.Next.User.End == FPCHAIN_END_COPY_EXHAUSTED ||
        (Taken.Registers && P->Space.hasPython()))
      T.Next.Registers =
          P->Space.registersFromPerf(Attr.sample_regs_user, Taken.Registers);
    return;
  }
  bool IsOut = R.Misc & PERF_RECORD_MISC_SWITCH_OUT;
  // After a loss, a wait's end may be missing.
  if (T.Current && !IsOut && Buffers.Lost == LostAtSearch)
    account(*P, R.Tid, T, R.Time);
  T.Current.reset();
  Wait Next = std::exchange(T.Next, {});
  if (IsOut && !(R.Misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
    T.Current = std::move(Next);
    T.Current->Since = R.Time;
  }
  Unsettled.insert(R.Tid);
}

/// Threads that were asleep before we began, or since a record was lost.
void OffCpuEngine::findSleepers() {
  LostAtSearch = Buffers.Lost;
  for (pid_t Tid : S.Targets.threads()) {
    Threads[Tid].Current.reset();
    if (Nanoseconds Since = now(); readBlockedCall(Tid)) {
      Threads[Tid].Current = Wait{Since};
      Unsettled.insert(Tid);
    }
  }
}

Stack OffCpuEngine::lookAtCall(Process &P, pid_t Tid, Thread &T,
                               const BlockedCall &Call) {
  // A trap that owes nothing was set too late, and its copy proves nothing.
  settle(P, Tid, T,
         /*ForGood=*/T.Trap && !(T.Owed && T.Trap->isSetFor(P, Tid, Call)));
  if (T.Restarted && T.Restarted->goesOnAs(P, Tid, Call))
    return T.Restarted->User;
  LiveMemory Memory(Tid);
  Stack User = P.Space.walk(P.Space.registersOf(Call, Memory), Memory);
  if (User.End != FPCHAIN_END_UNKNOWN_CODE)
    return User;
  if (!T.Trap)
    T.Trap = ReturnTrap::set(Tid, Call);
  T.Current->IsTrapped = bool(T.Trap);
  // A pause ends this wait, and the next one gets the stack.
  if (!T.Trap && (T.Restarted = PausedCall::take(P, Tid)))
    return {};
  return User;
}

void OffCpuEngine::look(Process &P, pid_t Tid, Thread &T) {
  Wait &W = *T.Current;
  if (W.Registers) {
    LiveMemory Memory(Tid);
    W.Read = P.Space.walk(*W.Registers, Memory);
  } else if (std::optional<BlockedCall> Call = readBlockedCall(Tid)) {
    W.Read = lookAtCall(P, Tid, T, *Call);
  }
  W.ReadUntil = now();
}

void OffCpuEngine::writePiece(Process &P, pid_t Tid, Thread &T,
                              Nanoseconds Until) {
  if (T.Current && (T.Current->ReadUntil ? T.Current->ReadUntil < Until
                                         : !T.Current->User.Pcs.empty()))
    account(P, Tid, T, Until);
  write(P, Tid, std::exchange(T.Unseen, 0), {});
}

void OffCpuEngine::poll() {
  Time = S.horizon();
  if (Buffers.Lost != LostAtSearch)
    findSleepers();
  for (pid_t Tid : std::exchange(Unsettled, {})) {
    Process *P = S.Targets.ownerOf(Tid);
    if (!P)
      continue;
    Thread &T = Threads[Tid];
    settle(*P, Tid, T, /*ForGood=*/false);
    const std::optional<Wait> &W = T.Current;
    if (!W || W->ReadUntil || !(W->User.Pcs.empty() || W->Registers))
      continue;
    if (now() < W->Since + LookAfter)
      Unsettled.insert(Tid);
    else
      look(*P, Tid, T);
  }
  if (Time < NextPiece)
    return;
  NextPiece = Time + Piece;
  for (auto &[Tid, T] : Threads)
    if (Process *P = S.Targets.ownerOf(Tid))
      writePiece(*P, Tid, T, Time);
}

void OffCpuEngine::threadHeld(pid_t Tid) {
  if (auto Found = Threads.find(Tid); Found != Threads.end())
    Found->second.Current.reset();
}

void OffCpuEngine::threadExited(Process &P, pid_t Tid, Nanoseconds When) {
  auto Entry = Threads.extract(Tid);
  if (!Entry)
    return;
  Thread &T = Entry.mapped();
  Time = When;
  writePiece(P, Tid, T, When);
  T.Current.reset();
  settle(P, Tid, T, /*ForGood=*/true);
}

void OffCpuEngine::finish() {
  // A thread that still sleeps will not reach its trap in time. Its count of
  // switches is read first, so that the records cover it.
  std::map<pid_t, uint64_t> Switches;
  for (const auto &[Tid, T] : Threads)
    if (T.Current && T.Current->IsTrapped)
      Switches[Tid] = readStatus(Tid).Switches;
  S.catchUp();
  Events->disable();
  for (pid_t Tid : S.Targets.threads()) {
    Process &P = *S.Targets.ownerOf(Tid);
    if (Thread &T = Threads[Tid]; T.Current && T.Current->IsTrapped)
      if (auto Paused = PausedCall::take(P, Tid);
          Paused && Paused->SwitchesBefore == Switches[Tid])
        T.Current->Read = T.OwedStack = Paused->User;
    threadExited(P, Tid, S.horizon());
  }
  Waits.Lost = std::max(Events->lost(), Buffers.Lost);
  Events.reset();
  std::string Text = seconds(Waits.Weight) + " of waiting";
  if (Stackless)
    Text += ", " + seconds(Stackless) + " of it with no stack";
  if (Waits.Lost)
    Text += ", " + std::to_string(Waits.Lost) + " switches missed";
  S.remark(Text);
}

std::unique_ptr<Engine> makeOffCpuEngine(Session &S, int Program) {
  return std::make_unique<OffCpuEngine>(S, Program);
}

} // namespace fpchain::record
