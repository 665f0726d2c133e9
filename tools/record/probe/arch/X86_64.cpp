#include "process/LiveMemory.h"
#include "process/Ptrace.h"
#include "record/probe/Isa.h"
#include "record/probe/arch/X86Decoder.h"

#include <csignal>
#include <elf.h>

namespace fpchain::record {
namespace x86_64 {

using namespace std::string_view_literals;

/// As struct user_regs_struct has them.
enum Register : size_t {
  R15,
  R14,
  R13,
  R12,
  Rbp,
  Rbx,
  R11,
  R10,
  R9,
  R8,
  Rax,
  Rcx,
  Rdx,
  Rsi,
  Rdi,
  CallNumber,
  Rip,
  Rsp = 19
};
constexpr Register ByEncoding[] = {Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi,
                                   R8,  R9,  R10, R11, R12, R13, R14, R15};
constexpr long Mmap = 9, Munmap = 11, Madvise = 28;

static bool isJump(const X86Instruction &I) {
  return I.Map == 0 && (I.Opcode == 0xe9 || I.Opcode == 0xeb);
}
static bool isCall(const X86Instruction &I) {
  return I.Map == 0 && I.Opcode == 0xe8;
}
static bool isIndirectCall(const X86Instruction &I) {
  return I.Map == 0 && I.Opcode == 0xff && I.extension() == 2;
}
/// Jcc, LOOP and JRCXZ.
static bool isBranch(const X86Instruction &I) {
  if (I.Map == 1)
    return I.Opcode >> 4 == 8;
  return I.Map == 0 && (I.Opcode >> 4 == 7 || (I.Opcode & 0xfc) == 0xe0);
}

static size_t goCheckBytes(std::string_view Function) {
  constexpr unsigned MaxInstructions = 5;
  size_t At = 0;
  bool HasCompared = false;
  for (unsigned Count = 0; Count < MaxInstructions; ++Count) {
    std::optional<X86Instruction> I = decodeX86(Function.substr(At));
    if (!I)
      break;
    std::string_view Code = Function.substr(At, I->Bytes);
    At += I->Bytes;
    if (HasCompared)
      return isBranch(*I) ? At : 0;
    // cmp 16(%r14), with %rsp or %r12
    HasCompared = Code == "\x49\x3b\x66\x10" || Code == "\x4d\x3b\x66\x10";
  }
  return 0;
}

static bool jumpsToStart(std::string_view Function) {
  for (size_t At = 0; auto I = decodeX86(Function.substr(At));) {
    At += I->Bytes;
    if ((isJump(*I) || isBranch(*I)) && I->Immediate == -int64_t(At))
      return true;
  }
  return false;
}

static std::string whyUnmovable(std::string_view Code) {
  std::optional<X86Instruction> I = decodeX86(Code);
  if (!I)
    return "is not one that fpchain knows";
  auto Is = [&](unsigned Map, uint8_t Opcode) {
    return I->Map == Map && I->Opcode == Opcode;
  };
  if (Is(0, 0xcc) || Is(0, 0xf1))
    return "is a breakpoint";
  if (Is(0, 0xcd) || Is(1, 0x05) || Is(1, 0x34))
    return "is a system call";
  if (Is(0, 0xc7) && I->ModRm == 0xf8)
    return "begins a transaction";
  if (Is(0, 0x9c))
    return "would see the flag of a single step";
  if (Is(0, 0xff) && I->extension() == 3)
    return "is a far call";
  bool IsRelative = isJump(*I) || isCall(*I) || isBranch(*I);
  if (((IsRelative || isIndirectCall(*I)) && I->HasOperandSizePrefix) ||
      (I->RipDisplacementAt && I->HasAddressSizePrefix))
    return "uses only a part of the program counter";
  bool UsesSp = (I->ModRm & 7) == 4 && !(I->Rex & 1) &&
                (I->ModRm >> 6 == 3 || (I->Sib & 7) == 4);
  if (isIndirectCall(*I) && UsesSp)
    return "is a call through the stack pointer";
  return {};
}

static bool hasShadowStack(pid_t Tid) {
  constexpr unsigned ShadowStackPointer = 0x204; // NT_X86_SHSTK
  return !readNote(Tid, ShadowStackPointer).empty();
}

static bool emulate(std::string_view Code, RegisterSet &Set, pid_t Tid) {
  X86Instruction I = *decodeX86(Code);
  uint64_t Next = Set.get<uint64_t>(Rip) + I.Bytes;
  bool IsNop = Code[0] == '\x90' || (I.Map == 1 && I.Opcode == 0x1f) ||
               Code.substr(0, 4) == "\xf3\x0f\x1e\xfa"; // endbr64
  if (I.Map == 0 && I.Opcode >> 3 == 0x50 >> 3 && !I.HasOperandSizePrefix) {
    auto Value =
        Set.get<uint64_t>(ByEncoding[(I.Opcode & 7) | (I.Rex & 1) << 3]);
    uint64_t Sp = Set.get<uint64_t>(Rsp) - sizeof Value;
    if (!writeMemory(Tid, Sp, &Value, sizeof Value))
      return false;
    Set.set(Rsp, Sp);
  } else if (I.Map == 0 && I.Opcode == 0xc3 && !hasShadowStack(Tid)) {
    auto Sp = Set.get<uint64_t>(Rsp);
    if (readMemory(Tid, Sp, &Next, sizeof Next) < sizeof Next)
      return false;
    Set.set<uint64_t>(Rsp, Sp + sizeof Next);
  } else if (isJump(I)) {
    Next += I.Immediate;
  } else if (!IsNop) {
    return false;
  }
  Set.set(Rip, Next);
  return true;
}

template <class T> static std::string bytesOf(T Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof Value};
}

/// jmp *0(%rip), and the address that it reads.
static std::string farJump(uint64_t To) {
  return std::string("\xff\x25\0\0\0\0"sv) + bytesOf(To);
}

static std::optional<Relocated> relocate(std::string_view Code, Word From,
                                         Word To) {
  X86Instruction I = *decodeX86(Code);
  std::string Moved(Code.substr(0, I.Bytes));
  Word Next = From + I.Bytes, Target = Next + I.Immediate;
  Relocated R{{}, {{0, From}}};
  auto GoTo = [&](Word Pc) {
    R.Points.push_back({R.Code.size(), Pc});
    R.Code += farJump(Pc);
  };
  if (isBranch(I)) {
    // The short form, over the jump for when it is not taken.
    R.Code = I.HasAddressSizePrefix ? "\x67" : "";
    R.Code +=
        {char(I.Map ? I.Opcode - 0x10 : I.Opcode), char(farJump(0).size())};
    GoTo(Next);
    GoTo(Target);
    return R;
  }

  // A call becomes a push and a jump, so that it returns to the function.
  bool Calls = isCall(I) || isIndirectCall(I);
  if (Calls) {
    if (isCall(I))
      Moved = farJump(Target);
    else
      Moved[I.ModRmAt] += (4 - 2) << 3;
    R.Code = "\xff\x35" + bytesOf<uint32_t>(Moved.size()); // push N(%rip)
    R.Points.push_back({R.Code.size(), From, sizeof(uint64_t)});
  }
  if (I.RipDisplacementAt) {
    int32_t Old;
    memcpy(&Old, &Moved[I.RipDisplacementAt], sizeof Old);
    int64_t New = Old + int64_t(From - (To + R.Code.size()));
    if (New != int32_t(New))
      return std::nullopt;
    Moved.replace(I.RipDisplacementAt, sizeof Old, bytesOf<int32_t>(New));
  }
  R.Code += Moved;
  if (Calls)
    R.Code += bytesOf<uint64_t>(Next);
  else
    GoTo(Next);
  return R;
}

static void jump(RegisterSet &Set, Word Pc) { Set.set<uint64_t>(Rip, Pc); }

static Word returnAddress(const RegisterSet &Set, pid_t Tid) {
  uint64_t Address = 0;
  readMemory(Tid, Set.get<uint64_t>(Rsp), &Address, sizeof Address);
  return Address;
}

static void prepareCall(RegisterSet &Set, long Number,
                        const CallArguments &Arguments) {
  // The kernel must not restart a call that the thread was in.
  Set.set<int64_t>(CallNumber, -1);
  Set.set<int64_t>(Rax, Number);
  size_t I = 0;
  for (Register To : {Rdi, Rsi, Rdx, R10, R8, R9})
    Set.set(To, Arguments[I++]);
}

static bool mapsCode(const RegisterSet &Set) {
  return Set.get<int64_t>(CallNumber) == Mmap &&
         Set.get<uint64_t>(Rdx) & PROT_EXEC;
}

static constexpr Isa describe() {
  Isa I = {};
  I.Trap = "\xcc";
  I.SystemCall = "\x0f\x05";
  I.TrapCode = SI_KERNEL;
  I.TrapAdvance = 1;
  I.Pc = Rip;
  I.Sp = Rsp;
  I.Result = Rax;
  I.Mmap = Mmap;
  I.Munmap = Munmap;
  I.Madvise = Madvise;
  I.IRelative = R_X86_64_IRELATIVE;
  I.JumpSlot = R_X86_64_JUMP_SLOT;
  I.GlobalData = R_X86_64_GLOB_DAT;
  I.RestartsAfterStop = true;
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

} // namespace x86_64

const Isa X86_64Isa = x86_64::describe();

} // namespace fpchain::record
