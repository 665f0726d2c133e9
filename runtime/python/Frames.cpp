#include "python/Frames.h"

namespace fpchain::python {

/// Damaged lists may be cycles.
constexpr unsigned MaxLinks = 1 << 16;

static Word pointerAt(unwind::Memory &In, Word Address) {
  return In.wordAt(Address, 0, sizeof(Word));
}

static uint8_t byteAt(unwind::Memory &In, Word Address) {
  return In.cover(Address, 1) ? In.window().at<uint8_t>(Address) : 0;
}

Frames::Frames(const Interpreter &Python, unwind::Reader &Process, Namer Name,
               void *Context)
    : Python(Python), L(Python.Layout), Stack({}, &Process), Links(Stack),
      Codes(Stack), Heap(Stack), Name(Name), Context(Context) {
  base::zeroBytes(Known, sizeof Known);
}

Bytes Frames::readBytes(Word Address, Word Size) {
  return Size && Heap.cover(Address, Size) ? Heap.window().slice(Address, Size)
                                           : Bytes();
}

Bytes Frames::readString(Word Object, unsigned &Width) {
  uint8_t State = byteAt(Heap, Object + PythonStringState);
  Word Length = pointerAt(Heap, Object + PythonObjectLength);
  Width = State >> PythonStringWidthShift & 7;
  Word Data = !(State & PythonStringIsCompact)
                  ? pointerAt(Heap, Object + L.WideData)
              : State & PythonStringIsAscii ? Object + L.AsciiData
                                            : Object + L.WideData;
  Word Size = Length * Width, Most = PythonMaxTextBytes;
  return readBytes(Data, Size < Most ? Size : Most);
}

Bytes Frames::readLineTable(Word Code, Word MaxBytes) {
  Word Table = pointerAt(Codes, Code + L.CodeLines);
  Word Size = pointerAt(Heap, Table + PythonObjectLength);
  return readBytes(Table + PythonBytesData, Size < MaxBytes ? Size : MaxBytes);
}

static uint64_t mixBytes(uint64_t Hash, Bytes All) {
  formats::Cursor C(All);
  while (C.rest().size() >= sizeof(uint64_t))
    Hash = base::mix(Hash, C.read<uint64_t>());
  while (!C.done())
    Hash = base::mix(Hash, C.byte());
  return base::mix(Hash, All.size());
}

/// Python's allocator gives a new code object the address of the last one that
/// was freed, and its strings likewise. Without a serial number, only their
/// contents tell the two apart.
uint64_t Frames::identify(Word Code) {
  if (pointerAt(Codes, Code + PythonObjectType) != Python.CodeType)
    return 0;
  Word Function = pointerAt(Codes, Code + L.CodeName);
  Word File = pointerAt(Codes, Code + L.CodeFile);
  uint64_t Hash = base::mix(base::mix(base::mix(0, Code), Function), File);
  Hash = base::mix(Hash, Codes.wordAt(Code + L.CodeFirstLine, 0, 4));
  if (Word Serial =
          L.CodeVersion ? Codes.wordAt(Code + L.CodeVersion, 0, 4) : 0)
    return base::mix(Hash, Serial) | 1;
  unsigned Width;
  Hash = mixBytes(Hash, readString(Function, Width));
  Hash = mixBytes(Hash, readString(File, Width));
  return mixBytes(Hash, readLineTable(Code, PythonMaxTextBytes)) | 1;
}

const Frames::CodeFacts &Frames::factsOf(Word Code) {
  CodeFacts &F = Known[base::mix(0, Code) % (sizeof Known / sizeof *Known)];
  if (F.Address != Code) {
    F.Address = Code;
    F.Key = identify(Code);
    F.FirstTraceable = Codes.wordAt(Code + L.CodeFirstTraceable, 0, 4);
  }
  return F;
}

bool Frames::readSource(const Site &S, Source &Into) {
  unsigned Width;
  Bytes Text = readString(pointerAt(Codes, S.Code + L.CodeName), Width);
  decodeString(Text, Width, Into.Function);
  Text = readString(pointerAt(Codes, S.Code + L.CodeFile), Width);
  decodeString(Text, Width, Into.File);
  Into.Line =
      findLine(readLineTable(S.Code, PythonMaxTableBytes),
               Codes.wordAt(S.Code + L.CodeFirstLine, 0, 4), S.Instruction);
  return Into.Function.size();
}

/// Returns the entry frame that ends a segment, or Stop if that comes first.
Word Frames::findEntryFrame(Word Frame, Word Stop) {
  // Recursion has no limit, so Brent's test finds the cycles.
  for (Word I = 0, Mark = 0; Frame && Frame != Stop && Frame != Mark; ++I) {
    Mark = I & (I + 1) ? Mark : Frame;
    if (byteAt(Links, Frame + L.FrameOwner) >= PythonOwnedByInterpreter)
      return Frame;
    Frame = pointerAt(Links, Frame + L.FramePrevious);
  }
  return Frame == Stop ? Stop : 0;
}

void Frames::readSegment(Word Top, Segment &S) {
  if (!L.CFramePrevious) {
    S.First = Top;
    S.Stop = S.Anchor = findEntryFrame(Top, 0);
    S.Rest = pointerAt(Stack, S.Anchor + L.FramePrevious);
    return;
  }
  // The last _PyCFrame is part of the thread state, and has no frames.
  S.Rest = pointerAt(Stack, Top + L.CFramePrevious);
  S.Anchor = S.Rest ? Top : 0;
  if (!S.Anchor)
    return;
  S.First = pointerAt(Stack, Top + L.CFrameFrame);
  S.Stop = pointerAt(Stack, S.Rest + L.CFrameFrame);
  // A _PyCFrame is linked before it is filled in. In 3.12 it then leads through
  // the last call's entry frame to frames that have returned.
  if (Word End = findEntryFrame(S.First, S.Stop);
      End != S.Stop && pointerAt(Stack, End + L.FramePrevious) != S.Stop)
    S.First = S.Stop;
}

void Frames::emit(Word Pc, uint8_t Kind) {
  IsFull = Count == To->Max;
  if (IsFull)
    return;
  To->Pcs[Count] = Pc;
  To->Kinds[Count++] = Kind;
}

/// Goes on to the next.
void Frames::emitSegment(Segment &S) {
  Word Frame = S.First;
  for (unsigned I = 0; Frame && Frame != S.Stop && !IsFull && I < MaxLinks;
       ++I, Frame = pointerAt(Links, Frame + L.FramePrevious)) {
    uint8_t Owner = byteAt(Links, Frame + L.FrameOwner);
    if (Owner >= PythonOwnedByInterpreter)
      continue;
    Word Code =
        pointerAt(Links, Frame + L.FrameCode) & ~Word(PythonReferenceTags);
    const CodeFacts &F = factsOf(Code);
    intptr_t Index = intptr_t(pointerAt(Links, Frame + L.FrameInstruction) -
                              Code - L.CodeInstructions) /
                     PythonInstructionBytes;
    if (!F.Key || Index != int32_t(Index) ||
        (Owner != PythonOwnedByGenerator && Index < intptr_t(F.FirstTraceable)))
      continue;
    uint32_t Instruction = Index < 0 ? 0 : Index;
    if (Word Pc = Name(Context, *this,
                       {Code, Instruction, base::mix(F.Key, Instruction)}))
      emit(Pc, FPCHAIN_ENTRY_INTERPRETED);
  }
  Word Anchor = S.Anchor;
  readSegment(S.Rest, S);
  if (S.Anchor <= Anchor && Anchor - S.Anchor < formats::PageBytes)
    S.Anchor = 0; // a cycle; no other stack could be this near
}

bool Frames::holds(size_t Index, Word Anchor) const {
  return Index + 1 < NativeCount && From->Sps[Index] <= Anchor &&
         Anchor < From->Sps[Index + 1] &&
         Python.Code.contains(From->Pcs[Index]);
}

bool Frames::isHeld(Word Anchor) const {
  for (size_t I = 0; I < NativeCount; ++I)
    if (holds(I, Anchor))
      return true;
  return false;
}

/// A state that is freed or has yet to start has no frames.
bool Frames::adopt(Word State, Word ThreadPointer) {
  if (ThreadPointer && ThreadPointer - pointerAt(Heap, State + L.ThreadId) >=
                           Word(PythonThreadIdReach))
    return false;
  Segment &S = Next[States];
  readSegment(pointerAt(Heap, State + L.ThreadTop), S);
  bool IsOurs = S.Anchor && (ThreadPointer || isHeld(S.Anchor));
  States += IsOurs;
  return IsOurs;
}

/// Python finds a thread's state through libc's thread-local storage, whose
/// layout is private. Its own lists are not.
void Frames::findStates(Word ThreadPointer, Word &Hint) {
  Word Each = pointerAt(Codes, Python.Runtime + L.RuntimeInterpreters);
  if (Each && Hint && !pointerAt(Codes, Each + L.InterpreterNext) &&
      adopt(Hint, ThreadPointer))
    return;
  Hint = 0;
  for (unsigned Steps = 0;
       Each && States < sizeof Next / sizeof *Next && Steps++ < MaxLinks;
       Each = pointerAt(Codes, Each + L.InterpreterNext))
    for (Word State = pointerAt(Codes, Each + L.InterpreterThreads);
         State && Steps++ < MaxLinks;
         State = pointerAt(Heap, State + L.ThreadNext))
      if (adopt(State, ThreadPointer)) {
        Hint = State;
        break;
      }
}

fpchain_walk_result Frames::splice(const unwind::Trace &Native,
                                   fpchain_walk_result Walked,
                                   Word ThreadPointer, Word &Hint,
                                   const unwind::Trace &Out) {
  From = &Native;
  To = &Out;
  NativeCount = Walked.count;
  bool AddsRest = ThreadPointer && Walked.end != FPCHAIN_END_COMPLETE;
  bool MayHaveFrames = AddsRest;
  for (size_t I = 0; I < NativeCount && !MayHaveFrames; ++I)
    MayHaveFrames = Python.Code.contains(Native.Pcs[I]);
  if (MayHaveFrames)
    findStates(ThreadPointer, Hint);

  for (size_t I = 0; I < NativeCount; ++I) {
    emit(Native.Pcs[I], Native.Kinds[I]);
    for (unsigned J = 0; J < States; ++J)
      while (!IsFull && Next[J].Anchor && holds(I, Next[J].Anchor))
        emitSegment(Next[J]);
  }
  for (unsigned J = 0; AddsRest && J < States; ++J)
    for (unsigned I = 0; !IsFull && Next[J].Anchor && I < MaxLinks; ++I)
      emitSegment(Next[J]);
  return {Count, IsFull ? FPCHAIN_END_BUFFER_FULL : Walked.end};
}

} // namespace fpchain::python
