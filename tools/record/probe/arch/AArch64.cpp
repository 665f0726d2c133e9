// A copy would need a spare register to reach what the pc does, so every
// pc-relative instruction is emulated.
#include "process/LiveMemory.h"
#include "process/Ptrace.h"
#include "record/probe/Isa.h"

#include <csignal>
#include <elf.h>

namespace fpchain::record {
namespace aarch64 {

using namespace std::string_view_literals;

enum Register : size_t { CallNumber = 8, Link = 30, Sp, Pc, Status };
constexpr long Mmap = 222, Munmap = 215, Madvise = 233;
constexpr std::string_view Brk = "\0\0\x20\xd4"sv;

namespace {
struct Instruction {
  explicit Instruction(std::string_view Code) {
    Code.copy(reinterpret_cast<char *>(&Bits), sizeof Bits);
  }
  bool is(uint32_t Mask, uint32_t Value) const {
    return (Bits & Mask) == Value;
  }
  uint32_t field(unsigned Low, unsigned Count) const {
    return Bits >> Low & ((1U << Count) - 1);
  }
  int64_t signedField(unsigned Low, unsigned Count) const {
    return int32_t(Bits << (32 - Low - Count)) >> (32 - Count);
  }
  bool loadsLiteral() const { return is(0x3b000000, 0x18000000); }

  uint32_t Bits = 0;
};
} // namespace

static size_t goCheckBytes(std::string_view Function) {
  constexpr size_t MaxBytes = 28;
  if (Instruction(Function).Bits != 0xf9400b90) // ldr x16, [x28, #16]
    return 0;
  for (size_t At = 4; At < std::min(MaxBytes, Function.size()); At += 4)
    if (Instruction(Function.substr(At)).is(0xff00001f, 0x54000009)) // b.ls
      return At + 4;
  return 0;
}

static bool jumpsToStart(std::string_view Function) {
  for (size_t At = 4; At < Function.size(); At += 4) {
    Instruction I(Function.substr(At));
    int64_t Distance = 0;
    if (I.is(0xfc000000, 0x14000000)) // b
      Distance = I.signedField(0, 26);
    else if (I.is(0xff000000, 0x54000000) || I.is(0x7e000000, 0x34000000))
      Distance = I.signedField(5, 19);     // b.cond, cbz, cbnz
    else if (I.is(0x7e000000, 0x36000000)) // tbz, tbnz
      Distance = I.signedField(5, 14);
    if (4 * Distance == -int64_t(At))
      return true;
  }
  return false;
}

static std::string whyUnmovable(std::string_view Code) {
  Instruction I(Code);
  if (I.is(0xffe0001f, 0xd4200000))
    return "is a breakpoint";
  if (I.is(0xff000000, 0xd4000000))
    return "is a system call";
  if (I.is(0x3f800000, 0x08000000))
    return "is an exclusive load or store";
  if (I.loadsLiteral() && I.field(26, 1))
    return "loads a vector register from beside the code";
  if (I.is(0xfefff800, 0xd63f0800))
    return "is an authenticated call";
  if (I.is(0x7e000000, 0x74000000))
    return "is not one that fpchain knows";
  return {};
}

static void jump(RegisterSet &Set, Word To) {
  // With BTYPE left as the call set it, the next instruction would have to be
  // a landing pad.
  constexpr uint64_t BranchType = 3 << 10;
  Set.set(Status, Set.get<uint64_t>(Status) & ~BranchType);
  Set.set<uint64_t>(Pc, To);
}

static bool holds(unsigned Condition, uint64_t Flags) {
  bool N = Flags >> 31 & 1, Z = Flags >> 30 & 1, C = Flags >> 29 & 1,
       V = Flags >> 28 & 1;
  const bool Even[] = {Z, C, N, V, C && !Z, N == V, N == V && !Z, true};
  return Condition == 15 || Even[Condition / 2] != bool(Condition & 1);
}

static bool hasShadowStack(pid_t Tid) {
  constexpr unsigned GuardedControlStack = 0x410; // NT_ARM_GCS
  std::string Features = readNote(Tid, GuardedControlStack);
  return !Features.empty() && Features[0] & 1;
}

static bool emulate(std::string_view Code, RegisterSet &Set, pid_t Tid) {
  Instruction I(Code);
  // In all of these, register 31 reads as zero.
  auto Get = [&](unsigned N) { return N == 31 ? 0 : Set.get<uint64_t>(N); };
  auto Put = [&](unsigned N, uint64_t Value) {
    if (N != 31)
      Set.set(N, Value);
  };
  const auto Here = Set.get<uint64_t>(Pc);
  uint64_t Next = Here + 4;
  auto BranchIf = [&](bool IsTaken, unsigned Low, unsigned Count) {
    if (IsTaken)
      Next = Here + 4 * I.signedField(Low, Count);
  };
  unsigned First = I.field(0, 5);
  bool TopBit = I.field(31, 1), IfSet = I.field(24, 1);

  if (I.is(0xffc003e0, 0xa98003e0)) { // stp xA, xB, [sp, #N]!
    uint64_t Pair[] = {Get(First), Get(I.field(10, 5))};
    uint64_t To = Set.get<uint64_t>(Sp) + 8 * I.signedField(15, 7);
    if (!writeMemory(Tid, To, Pair, sizeof Pair))
      return false;
    Set.set(Sp, To);
  } else if (I.is(0xff8003ff, 0xd10003ff)) { // sub sp, sp, #N
    Set.set(Sp,
            Set.get<uint64_t>(Sp) - (I.field(10, 12) << 12 * I.field(22, 1)));
  } else if (I.is(0x1f000000, 0x10000000)) { // adr, adrp
    uint64_t Distance = 4 * I.signedField(5, 19) + I.field(29, 2);
    Put(First, TopBit ? (Here / 4096 + Distance) * 4096 : Here + Distance);
  } else if (I.loadsLiteral()) {
    enum { Word32, Word64, Signed32, Prefetch };
    unsigned Kind = I.field(30, 2);
    size_t Bytes = Kind == Word64 ? 8 : Kind == Prefetch ? 0 : 4;
    uint64_t Value = 0;
    if (readMemory(Tid, Here + 4 * I.signedField(5, 19), &Value, Bytes) < Bytes)
      return false;
    if (Bytes)
      Put(First, Kind == Signed32 ? int64_t(int32_t(Value)) : Value);
  } else if (I.Bits == 0xd65f03c0 && !hasShadowStack(Tid)) { // ret
    Next = Get(Link);
  } else if (I.is(0x7c000000, 0x14000000)) { // b, bl
    if (TopBit)
      Put(Link, Next);
    BranchIf(true, 0, 26);
  } else if (I.is(0xfffffc1f, 0xd63f0000)) { // blr
    Put(Link, std::exchange(Next, Get(I.field(5, 5))));
  } else if (I.is(0xff000000, 0x54000000)) { // b.cond
    BranchIf(holds(I.field(0, 4), Set.get<uint64_t>(Status)), 5, 19);
  } else if (I.is(0x7e000000, 0x34000000)) { // cbz, cbnz
    BranchIf(bool(TopBit ? Get(First) : uint32_t(Get(First))) == IfSet, 5, 19);
  } else if (I.is(0x7e000000, 0x36000000)) { // tbz, tbnz
    BranchIf((Get(First) >> (32 * TopBit + I.field(19, 5)) & 1) == IfSet, 5,
             14);
  } else if (I.Bits != 0xd503201f &&
             !I.is(0xffffff3f, 0xd503241f)) { // nop, bti
    return false;
  }
  jump(Set, Next);
  return true;
}

static std::optional<Relocated> relocate(std::string_view Code, Word From,
                                         Word To) {
  if (Instruction(Code).loadsLiteral())
    return std::nullopt;
  Relocated R{std::string(Code.substr(0, 4)), {{0, From}, {4, From + 4}}};
  constexpr int64_t Reach = 128 << 20;
  auto Distance = int64_t(From - To);
  uint32_t Branch = 0x14000000 | (Distance / 4 & 0x3ffffff);
  // Beyond a branch's reach, the way back is a second stop.
  if (Distance >= -Reach && Distance < Reach)
    R.Code.append(reinterpret_cast<const char *>(&Branch), sizeof Branch);
  else
    R.Code += Brk;
  return R;
}

static Word returnAddress(const RegisterSet &Set, pid_t) {
  return Set.get<uint64_t>(Link);
}

static void prepareCall(RegisterSet &Set, long Number,
                        const CallArguments &Arguments) {
  Set.set<int64_t>(CallNumber, Number);
  for (size_t I = 0; I < Arguments.size(); ++I)
    Set.set(I, Arguments[I]);
}

static bool mapsCode(const RegisterSet &Set) {
  return Set.get<int64_t>(CallNumber) == Mmap &&
         Set.get<uint64_t>(2) & PROT_EXEC;
}

static constexpr Isa describe() {
  Isa I = {};
  I.Trap = Brk;
  I.SystemCall = "\x01\0\0\xd4"sv;
  I.TrapCode = TRAP_BRKPT;
  I.Pc = Pc;
  I.Sp = Sp;
  I.Result = 0;
  I.Mmap = Mmap;
  I.Munmap = Munmap;
  I.Madvise = Madvise;
  I.IRelative = R_AARCH64_IRELATIVE;
  I.JumpSlot = R_AARCH64_JUMP_SLOT;
  I.GlobalData = R_AARCH64_GLOB_DAT;
  I.StepsOverBreakpoints = true;
  I.GoCheckBytes = goCheckBytes;
  I.JumpsToStart = jumpsToStart;
  I.WhyUnmovable = whyUnmovable;
  I.Emulate = emulate;
  I.Relocate = relocate;
  I.Jump = jump;
  I.ReturnAddress = returnAddress;
  I.PrepareCall = prepareCall;
  I.MapsCode = mapsCode;
  I.HasShadowStack = hasShadowStack;
  return I;
}

} // namespace aarch64

const Isa AArch64Isa = aarch64::describe();

} // namespace fpchain::record
