// The core walks every target on this host, with an array for a stack.
// RUN: %{tool}
// RUN: try() { fpchain-cc "$@" -O2 -shared -fPIC -nostdlib -fuse-ld=lld \
// RUN:   %S/Inputs/frames.S %S/Inputs/compiled.c -o %t.so && %t %t.so; }
// RUN: try %{x64}
// RUN: try %{i386}
// RUN: try %{a64}
// RUN: try %{arm}
// RUN: try %{arm} --arm-record=aapcs
// RUN: try %{thumb} --arm-record=r7
// RUN: try %{x64} -Wl,--no-eh-frame-hdr
#include "Loaded.h"
#include "unwind/Chain.h"

#include <string.h>
#include <vector>

namespace {

constexpr Word StackBase = 0xf0000000, StackBytes = 1 << 14;
constexpr Word Generated = 0x70000000;
const Machine *M;
Module Library;
Caches Cache;
uint8_t Stack[StackBytes];

/// It gives no more than was asked for, so every read moves the window.
struct Space final : AddressSpace {
  using AddressSpace::AddressSpace;

  bool findModule(Word Pc, Module &Found) override {
    Found = Library;
    Found.Code = Library.Image.codeAt(Pc);
    return !Found.Code.empty();
  }
  bool view(Span Wanted, Bytes &Window) override {
    Bytes Part = Bytes::of(Stack, StackBytes, StackBase)
                     .slice(Wanted.Begin, Wanted.size());
    Window = Part.empty() ? Window : Part;
    return !Part.empty();
  }
  bool isRegistered(Word Pc) override { return pageOf(Pc) == Generated; }
} Process(Cache);

Word symbol(const char *Name) {
  Word Address = Library.Image.findSymbol(Name);
  assert(Address);
  return Address;
}

void put(Word Address, std::initializer_list<Word> Words) {
  for (Word Value : Words) {
    memcpy(Stack + (Address - StackBase), &Value, M->WordBytes);
    Address += M->WordBytes;
  }
}

Memory copy(Word Size = StackBytes) {
  return Memory(Bytes::of(Stack, Size, StackBase));
}

Registers at(Word Pc, Word Sp) {
  Registers R = {};
  R.set(M->Pc, Pc);
  R.set(M->Sp, Sp);
  return R;
}

/// Walks twice, so that the second walk comes from the caches.
void expect(const std::vector<Word> &Want, fpchain_end End,
            const Registers &Start, Memory From = copy(),
            ThreadLinks Links = {}) {
  for (int Round = 0; Round < 2; ++Round) {
    std::vector<Word> Got(200);
    fpchain_walk_result Result = walk(*M, Process, From, Start,
                                      {Got.data(), nullptr, Got.size()}, Links);
    Got.resize(Result.count);
    assert(Got == Want && Result.end == End);
  }
}

/// Fills a frame of `saver` that returns to \p Caller, and gives its CFA.
Word putSaver(Word Sp, Word Caller) {
  for (Word At = Sp; At < Sp + 256; At += M->WordBytes)
    put(At, {At});
  put(Sp + 256 - M->WordBytes, {Caller});
  return Sp + 256;
}

void checkRegisters(Word Saver) {
  Word First = symbol("saver") + 4, Root = symbol("root") + 8;
  Word Sp = putSaver(StackBase, Saver + 8), Cfa = putSaver(Sp, Root);
  Word Pcs[3], Sps[3];
  Registers Found[3];
  fpchain_walk_result Result =
      walk(*M, Process, copy(), at(First, StackBase),
           {Pcs, nullptr, 3, Sps, Found, M->CalleeSaved});
  assert(Result.count == 3 && Result.end == FPCHAIN_END_COMPLETE);
  assert(Pcs[2] == Root && Sps[0] == StackBase && Sps[1] == Sp &&
         Sps[2] == Cfa);
  assert(!(Found[0].Known & M->CalleeSaved));
  for (unsigned Column = 0; Column < M->Columns; ++Column) {
    if (M->CalleeSaved >> Column & 1) {
      assert(Found[2].has(Column) && Found[2].Values[Column] == Sp);
      Sp += M->WordBytes;
    }
  }
}

FrameRules rulesAt(Word Pc) {
  Module Mod;
  FrameRules Rules(*M);
  assert(Process.findModule(Pc, Mod));
  assert(describe(*M, Mod, {Pc, false}, Rules).kind() == Rule::FromSp);
  return Rules;
}

void checkWhatAThrowNeeds() {
  FrameRules Rules = rulesAt(symbol("saver") + 8);
  assert(Rules.Function.Begin == symbol("saver") && Rules.ArgsSize == 24);
  assert(Rules.Personality == symbol("personality_slot"));
  assert(Rules.PersonalityIsIndirect && Rules.Lsda == symbol("lsda"));
  if (M->HasEhabi) {
    FrameRules Arm = rulesAt(symbol("ehabi_saver") + 8);
    assert(Arm.Personality == symbol("root"));
    assert(Arm.Lsda == symbol("ehabi_lsda"));
  }
}

void checkSignalFrame() {
  Word First = symbol("saver") + 4, Return = symbol("sigreturn");
  Word Sp = putSaver(StackBase, Return);
  // A siginfo_t, and on i386 the handler's arguments, lie below the context.
  Word Context = Sp + (M->Layout == FPCHAIN_LAYOUT_X86_64 ? 0
                       : M->Layout == FPCHAIN_LAYOUT_I386 ? 140
                                                          : 128);
  Word Interrupted = StackBase + 4096;
  memset(Stack + (Sp - StackBase), 0, 1024);
  put(Context + M->InContext.slotOf(M->Pc) * M->WordBytes, {First});
  put(Context + M->InContext.slotOf(M->Sp) * M->WordBytes, {Interrupted});
  putSaver(Interrupted, symbol("root") + 8);
  expect({First, Return, First, symbol("root") + 8}, FPCHAIN_END_COMPLETE,
         at(First, StackBase));
}

/// An address in `compiled` at which its record is linked.
Word linkedPc() {
  Rows All(*M, Library);
  for (Row R(*M); All.next(R);)
    if (R.Simple.kind() == Rule::FromFp && !R.OnlyAtCalls)
      return R.Code.Begin + 2;
  assert(false);
}

void putRecord(Word Fp, Word Previous, Word Return) {
  put(Fp + M->PreviousFpOffset, {Previous});
  put(Fp + M->ReturnAddressOffset, {Return});
}

void checkChain() {
  constexpr Word Depth = 100, Step = 64;
  Word Pc = linkedPc(), Root = symbol("root") + 8;
  assert(Chain(*M, Library).linksRecordAt(Pc));
  auto FpOf = [](Word Frame) { return StackBase + 32 + Frame * Step; };
  std::vector<Word> Want(Depth, Pc);
  Want[40] = Generated + 64;
  Want.push_back(Root);
  for (Word I = 0; I < Depth; ++I)
    putRecord(FpOf(I), FpOf(I + 1), Want[I + 1]);
  auto Upto = [&](Word N) { return std::vector(&Want[0], &Want[N]); };

  Registers Start = at(Pc, StackBase);
  expect(Upto(1), FPCHAIN_END_UNKNOWN_CODE, Start);
  Start.set(M->Fp, FpOf(0));
  expect(Want, FPCHAIN_END_COMPLETE, Start);
  expect(Want, FPCHAIN_END_COMPLETE, Start, Memory({}, &Process));
  expect(Upto(71), FPCHAIN_END_COPY_EXHAUSTED, Start, copy(70 * Step));

  // A fiber holds the first ten frames, and frame 89 has resumed it.
  constexpr Word Fiber = StackBase + 8192, Inner = Fiber + 128;
  constexpr Word Outer = Inner + 32;
  putRecord(FpOf(9), 0, 0);
  put(Fiber, {StackBase, FpOf(9) + 32, Pc, FpOf(88), Pc, FpOf(89), 0, Inner});
  put(Inner, {111, FpOf(2) - 16, 0});
  put(Outer, {222, FpOf(98) - 16, 0});
  std::vector<Word> Linked(21, Pc);
  Linked.insert(Linked.end() - 1, 222);
  Linked.insert(Linked.begin() + 3, 111);
  Linked.push_back(Root);
  expect(Linked, FPCHAIN_END_COMPLETE, Start, Memory({}, &Process),
         {Fiber, Outer});

  putRecord(FpOf(9), FpOf(3), Pc);
  expect(Upto(11), FPCHAIN_END_CORRUPT, Start);
}

} // namespace

int main(int, char **Arguments) {
  Library = loadModule(Arguments[1], 0x80000000);
  M = machineFor(Library.Image);
  checkRegisters(symbol("saver"));
  if (M->HasEhabi)
    checkRegisters(symbol("ehabi_saver"));
  checkWhatAThrowNeeds();
  checkSignalFrame();
  checkChain();
}
