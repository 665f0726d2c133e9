// The search for a path to a return.
//
// The hazard is a call that never returns: the path runs on into the next
// function, whose return would be taken for ours. But that return leaves
// through the link register that the call overwrote, or through the very stack
// slot at which the call was made, and both are refused.
#include "unwind/Scanner.h"

namespace fpchain::unwind {

constexpr unsigned MaxInstructions = Effort().Instructions;

void Scanner::startPath(Word Start, unsigned Path) {
  Frame.restart();
  for (unsigned Untracked = M.Pc + 1; Untracked < M.Columns; ++Untracked)
    clobber(Untracked);
  Pc = Start;
  State = Running;
  ItState = Assumption = 0;
  Choices = Path * 0x9e3779b9;
  CallSp = SymbolicFrame::Unknown;
  SinceCall = MaxInstructions;
}

bool Scanner::hasLostSp() {
  Location Sp = Frame[M.Sp];
  // A return turns the frame into rules.
  return State != Returned && (Sp.How != Location::RegisterPlus ||
                               (Sp.Register != M.Sp && Sp.Register != M.Fp));
}

bool Scanner::runToCall() {
  SinceCall = MaxInstructions;
  for (unsigned I = 0;
       I < MaxInstructions && State == Running && SinceCall && !hasLostSp();
       ++I)
    M.Decode(*this);
  return !SinceCall;
}

bool Scanner::runPrologue(Word Entry) {
  constexpr unsigned MaxPaths = 8;
  for (unsigned Path = 0; Path < MaxPaths; ++Path) {
    startPath(Entry, Path);
    for (unsigned I = 0; I < MaxInstructions && State == Running; ++I) {
      M.Decode(*this);
      if (!SinceCall)
        return Frame.invert();
    }
  }
  return false;
}

bool Scanner::runToLink(Word Start) {
  constexpr unsigned MaxPrologue = 12;
  startPath(Start, 0);
  for (unsigned I = 0; I < MaxPrologue && State == Running && SinceCall; ++I) {
    M.Decode(*this);
    if (Frame[M.Fp].How != Location::RegisterPlus ||
        Frame[M.Fp].Register != M.Sp)
      continue;
    // As far as the record tells, the frame ends with it.
    Location Return = Frame.load(Frame.plus(M.Fp, M.ReturnAddressOffset));
    Frame[M.Sp] = Frame.plus(M.Fp, M.recordEnd());
    if (Frame[M.Sp].Offset < 0)
      Frame[M.Sp].Offset = 0;
    Frame[M.Fp] = Frame.load(Frame.plus(M.Fp, M.PreviousFpOffset));
    return Frame.finish(Return);
  }
  return false;
}

Scan scan(const Machine &M, Bytes Code, Site S, FrameRules &Rules,
          const Word *Exits, Effort Limit) {
  return Scanner(M, Code, Rules, Exits).run(S.Pc, S.Exact, Limit);
}

Scan Scanner::run(Word Start, bool Exact, Effort Limit) {
  for (unsigned Path = 0; Path < Limit.Paths; ++Path) {
    startPath(Start, Path);
    if (!Exact)
      noteCall();
    for (unsigned I = 0; I < Limit.Instructions && State == Running; ++I) {
      ++SinceCall;
      M.Decode(*this);
    }
    if (State == Returned)
      return Scan::Found;
    if (State == Exited)
      return Scan::Outermost;
    if (!Branched)
      break;
  }
  return Scan::Failed;
}

bool Scanner::choose() {
  Branched = true;
  // A xorshift generator. It stays at zero on the first path, which therefore
  // always falls through.
  Choices ^= Choices << 13;
  Choices ^= Choices >> 17;
  Choices ^= Choices << 5;
  return Choices >> 31;
}

void Scanner::move(unsigned To, unsigned From, uint32_t Offset) {
  Frame[To] = Frame.plus(From, Offset);
  if (To == M.ArgumentRegister)
    PassesResult = From == M.ResultRegister;
}

void Scanner::push(Location Value) {
  Frame.add(M.Sp, -M.WordBytes);
  Frame.store(Frame[M.Sp], Value);
}

Location Scanner::pop() {
  Location Value = Frame.load(Frame[M.Sp]);
  Frame.add(M.Sp, M.WordBytes);
  return Value;
}

void Scanner::noteCall() {
  Location Sp = Frame[M.Sp];
  if (CallSp.How != Location::RegisterPlus ||
      (Sp.Register == CallSp.Register && Sp.Offset > CallSp.Offset))
    CallSp = Sp;
  clobber(M.ReturnColumn);
  SinceCall = 0;
  PassesResult = M.ArgumentRegister == M.ResultRegister;
}

void Scanner::call(Word Target) {
  if (PassesResult && SinceCall <= 3 && Target && Exits &&
      (Target == Exits[0] || Target == Exits[1]))
    State = Exited;
  noteCall();
}

bool Scanner::isSavedOnStack(Location Value) {
  Location Sp = Frame[M.Sp];
  return Value.How == Location::AtRegisterPlus &&
         Value.Register == Sp.Register &&
         (Sp.How != Location::RegisterPlus || Value.Offset < Sp.Offset) &&
         (Value.Register != M.Sp || Value.Offset >= 0);
}

void Scanner::returnTo(Location Address) {
  bool Plausible = isSavedOnStack(Address);
  if (M.hasLinkRegister())
    Plausible |= Address.How == Location::RegisterPlus && !Address.Offset;
  else if (CallSp.How == Location::RegisterPlus &&
           CallSp.Register == Address.Register)
    Plausible &= Address.Offset > CallSp.Offset;
  State = Plausible && Frame.finish(Address) ? Returned : Abandoned;
}

void Scanner::tailCall() {
  returnTo(M.hasLinkRegister() ? Frame[M.ReturnColumn] : pop());
}

void Scanner::jumpTo(Location Address) {
  // Nothing reloads the link register but an epilogue.
  if (isSavedOnStack(Frame[M.ReturnColumn]))
    return tailCall();
  if (Address.How == Location::RegisterPlus &&
      Address.Register == M.ReturnColumn)
    return returnTo(Address);
  abandon();
}

} // namespace fpchain::unwind
