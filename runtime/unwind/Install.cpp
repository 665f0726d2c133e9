#include "unwind/Install.h"
#include "unwind/Guess.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind {

// Such a function saves the register in which a landing pad gets the exception,
// and ends by adding a variable to sp. One call makes the copy, and one more,
// of a hook for debuggers, follows it.
[[gnu::noinline]] bool isInstalling(const Machine &M, const Module &Mod, Site S,
                                    Rule R, FrameRules &Rules) {
  if (M.HasEhabi || (R.kind() != Rule::FromSp && R.kind() != Rule::FromFp) ||
      Rules.Columns[M.ResultRegister].How != Location::AtCfaPlus)
    return false;
  Scanner Path(M, Mod.readableCode(), Rules);
  Path.startPath(S.Pc, 0);
  bool IsBeforeCopy = Path.runToCall() && Path.runToCall();
  return !IsBeforeCopy && Path.hasLostSp();
}

// The frame holds an _Unwind_Context of its caller: the addresses of the saved
// registers, then the CFA, then the return address. An earlier throw may have
// left another in the frame's padding, so all that are found must agree.
Word findInstallersCaller(const Machine &M, Memory &Stack, Span Frame,
                          Word ReturnSlot) {
  constexpr Word MaxFrameBytes = 8192;
  if (Frame.size() > MaxFrameBytes)
    return 0;
  Word At = Frame.Begin, Found = 0;
  auto Seek = [&](Word Value) {
    while (At < Frame.End && Stack.wordAt(At, 0, M.WordBytes) != Value)
      At += M.WordBytes;
    return At < Frame.End;
  };
  while (Seek(ReturnSlot) && Seek(Frame.End)) {
    Word Return = M.StripSignature(Stack.wordAt(At, 1, M.WordBytes));
    if (Found && Return != Found)
      return 0;
    Found = Return;
  }
  return Found;
}

/// From sp up to the frame register at the first call, whose place is \p Call.
[[gnu::noinline]] static bool measureFrame(const Machine &M, Bytes Code,
                                           FrameRules &Rules, Word &Distance,
                                           Site &Call) {
  constexpr unsigned MaxPaths = 8;
  Word Entry = Rules.Function.Begin;
  Scanner Path(M, Code, Rules);
  for (unsigned I = 0; I < MaxPaths; ++I) {
    Path.startPath(Entry, I);
    if (!Path.runToCall())
      continue;
    Location Sp = Path.Frame[M.Sp], Fp = Path.Frame[M.Fp];
    Distance = Fp.Offset - Sp.Offset;
    Call = {Path.Pc, false};
    if (Sp.How == Location::RegisterPlus && Fp.How == Sp.How &&
        Fp.Register == Sp.Register)
      return true;
  }
  return false;
}

bool findFpAboveSp(const Machine &M, const Module &Mod, Site S,
                   Word &Distance) {
  FrameRules Rules(M);
  if (S.Exact || describe(M, Mod, S, Rules).kind() != Rule::FromFp)
    return false;
  // The two calls may differ in the arguments that they have pushed.
  Word Pushed = Rules.ArgsSize;
  Site First;
  if (!measureFrame(M, Mod.readableCode(), Rules, Distance, First) ||
      describe(M, Mod, First, Rules).kind() != Rule::FromFp)
    return false;
  Distance += Pushed - Rules.ArgsSize;
  return true;
}

Word inferLostFp(const Machine &M, AddressSpace &Space, Memory &Stack, Site S,
                 Word Sp) {
  Module Mod;
  Word Distance;
  if (!Space.openModule(S.instruction(M), Mod) ||
      !findFpAboveSp(M, Mod, S, Distance))
    return 0;
  Word Fp = Sp + Distance;
  Word Return = Stack.wordAt(Fp + M.ReturnAddressOffset, 0, M.WordBytes);
  return isReturnAddress(M, Space, M.StripSignature(Return)) ? Fp : 0;
}

// The pc starts as a copy of the link register. A step may change either of
// them before it changes sp.
bool isUntouched(const Machine &M, Memory &Stack, Word Sp) {
  auto Saved = [&](unsigned Column) {
    return Stack.wordAt(Sp, 2 + Column, M.WordBytes);
  };
  return Saved(M.Sp) == Sp + EhabiEntryFrame.offset() &&
         Saved(M.ReturnColumn) == Saved(M.Pc);
}

} // namespace fpchain::unwind
