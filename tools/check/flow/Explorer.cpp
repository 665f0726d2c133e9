#include "check/flow/Explorer.h"
#include "check/flow/Overruns.h"

using namespace llvm;

namespace fpchain::check {

/// Beyond this a function is undecided.
constexpr unsigned MaxStepsPerInstruction = 1000;

namespace {

/// Everything that is forgotten when a guess proves wrong.
class Pass : GraphUser {
public:
  Pass(Graph &G, CalleePops Model)
      : GraphUser(G), Judge(G), P(G, Judge), Direct(G, Judge, P),
        Callees(G, Judge, P, Direct, Model),
        Indirect(G, Judge, P, Direct, Callees), Entries(G, Judge, P),
        Arrays(G) {}

  /// Gives nothing if a guess has proved wrong, and another pass must follow.
  std::optional<Analysis> run();

private:
  bool step();
  void walk(NodeId, State);
  bool enterConditional(NodeId, State &);
  bool execute(NodeId, State &);
  Analysis conclude();

  Judgment Judge;
  Paths P;
  Jumps Direct;
  Calls Callees;
  IndirectJumps Indirect;
  OtherEntries Entries;
  Overruns Arrays;
};

} // namespace

std::optional<Analysis> Pass::run() {
  G.HasChanged = false;
  P.reach(G.nodeAt(Function.Pc, &Function), M.entryState());
  while (!G.HasChanged && step())
    if (G.Steps > MaxStepsPerInstruction * (uint64_t(G.size()) + 100)) {
      Judge.addFinding({Problem::TooComplex, Function.Pc,
                        "its paths did not settle within the limit on steps"});
      return conclude();
    }
  if (G.HasChanged || Arrays.mark())
    return std::nullopt;
  Indirect.judgeUnknownJumps();
  Analysis Result = conclude();
  if (Result.verdict() >= Verdict::Undecided && Indirect.ranIntoNextTable())
    return std::nullopt;
  return Result;
}

/// Does the most certain piece of the work that is left, if there is any.
bool Pass::step() {
  ++G.Steps;
  if (const Position *Next = P.takeNext()) {
    walk(Next->Node, Next->S);
    return true;
  }
  if (Callees.resume(/*IsUnlikely=*/false) || Indirect.resume())
    return true;
  Judge.OnTrial = NoNode;
  return Entries.takeNamed() || Callees.resume(/*IsUnlikely=*/true) ||
         Entries.suppose();
}

/// Runs straight-line code, until it ends or meets paths from elsewhere.
void Pass::walk(NodeId N, State S) {
  while (!G.HasChanged) {
    ++G.Steps;
    // Code that is unreachable in the source may run into a literal pool.
    if (Arch.InstructionAlignment > 1 && N &&
        G.Literals.contains(G.addressOf(N)))
      return;
    if (Paths::Visit &V = P.visit(N); !V.Seen) {
      V.SP = S.Regs[M.SP];
      V.FP = S.isLost() ? Value() : S.Regs[M.FP];
      V.Seen = true;
      V.IsCertain = !S.IsSupposed;
    }
    // A loop must settle before its exit is taken, or its first round would
    // pass for its last.
    const Instruction &I = G[N].Inst;
    bool Loops = I.Control == Flow::Jump && I.Via == NoReg && I.Target <= I.Pc;
    if (enterConditional(N, S) && !execute(N, S))
      return;
    N = Direct.successor(N, S);
    if (N == NoNode)
      return;
    if (Loops || P.visit(N).FirstArrival != Paths::NoArrival ||
        S.Assumed != Condition::Always ||
        (S.IsSupposed && P.visit(N).IsCertain))
      return P.reach(N, S);
  }
}

/// Sends the executions that S does not stand for any longer on their way.
/// Returns whether the instruction takes effect in the rest.
bool Pass::enterConditional(NodeId N, State &S) {
  Instruction I = G[N].Inst;
  if (I.When == Condition::Always || I.When == S.Assumed)
    return true;
  if (negated(I.When) == S.Assumed)
    return false;
  Arrays.noteBranch();
  State Other = S;
  if (I.Control == Flow::Jump && I.Via == NoReg) {
    Other.assume(I.When);
    Other.Assumed = Condition::Always;
    Direct.jump(N, Other, I.Target);
    S.assume(negated(I.When));
    return false;
  }
  Other.assume(Other.Assumed = negated(I.When));
  if (NodeId Next = Direct.successor(N, Other); Next != NoNode)
    P.reach(Next, Other);
  S.assume(S.Assumed = I.When);
  return true;
}

/// Returns whether control goes on to the next instruction.
bool Pass::execute(NodeId N, State &S) {
  Instruction I = G[N].Inst;
  if (I.SetsFlags)
    S.Compared = NoReg;
  if (I.SetsFlags || I.Control != Flow::Next)
    S.Assumed = Condition::Always;
  if (I.IsSystemCall)
    Judge.noteSystemCall(S);

  Value Before = S.Regs[M.FP];
  Effects Did = M.run(S, G.operationsOf(I), N, G[N].Overruns);
  Arrays.noteStore(N, Did);
  Judge.Result.SavesFrameRegister |= Did.SavedCallerFrame;
  if (Did.Literal.End)
    P.noteData(Did.Literal);
  if (I.Control == Flow::Next && Function.contains(I.Target))
    P.reach(G.nodeAt(I.Target, &Function), M.entryState());
  if (G[N].In->contains(Did.TookAddress))
    Indirect.noteLabel(Did.TookAddress);
  // Only a prologue saves the link register: this is the next function.
  if (Did.SavedLinkOf != NoNode && G[N].In->Known != Region::Sized)
    G.disproveReturn(Did.SavedLinkOf);
  if (Did.WroteCallerRecord && !S.IsOutermost) {
    Judge.noteNonsense();
    Judge.report(Problem::OverwrittenRecord, N, S,
                 "it writes to its caller's record");
  }
  if (Did.TouchedFrame) {
    Judge.checkFrame(N, S, Before);
    // If sp is later computed from this, that is no switch of stacks.
    if (S.Regs[M.FP].Is == Value::Unknown)
      S.Regs[M.FP] =
          Value::of(Value::SomeStack, 0, unsigned(Origin::FrameRegister));
  }

  Value To =
      I.Via == NoReg ? Value::of(Value::Address, I.Target) : M.read(S, I.Via);
  switch (I.Control) {
  case Flow::Next:
    return true;
  case Flow::Call:
    Callees.call(N, S, To);
    break;
  case Flow::Jump:
  case Flow::Return:
    I.Via == NoReg ? Direct.jump(N, S, I.Target) : Indirect.jump(N, S, To);
    break;
  case Flow::Invalid:
    Judge.report(Problem::UnknownCode, N, S,
                 "these bytes are not an instruction");
    break;
  case Flow::Trap:
    break;
  }
  return false;
}

Analysis Pass::conclude() {
  Judge.conclude();
  Analysis &Result = Judge.Result;
  for (NodeId N = 0; N < G.size(); ++N)
    if ((P.visit(N).Seen || G[N].IsBypassed) && G[N].In->Known != Region::Sized)
      Result.Covered.push_back(
          {G.addressOf(N), G.addressOf(N) + G[N].Inst.Size});
  for (uint64_t At : G.Literals)
    if (!Function.contains(At) || Function.Known != Region::Sized)
      Result.Covered.push_back({At, At + Arch.InstructionAlignment});
  mergeRanges(Result.Covered);
  Result.Covered.shrink_to_fit();
  for (auto *Pcs : {&Result.Callees, &Result.Discovered}) {
    sort(*Pcs);
    Pcs->erase(unique(*Pcs), Pcs->end());
    Pcs->shrink_to_fit();
  }
  return std::move(Result);
}

Analysis explore(Graph &G, CalleePops Model) {
  G.Steps = 0;
  for (;;)
    if (std::optional<Analysis> Result = Pass(G, Model).run())
      return std::move(*Result);
}

} // namespace fpchain::check
