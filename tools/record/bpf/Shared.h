// What the walker in the kernel and the recorder both know. This is C.
//
//   task -> BpfProcess -> tree of regions -> tree of rows -> rule
#ifndef FPCHAIN_TOOLS_RECORD_BPF_SHARED_H
#define FPCHAIN_TOOLS_RECORD_BPF_SHARED_H

#include "python/Layout.h"

#include <linux/types.h>

// NOLINTBEGIN(performance-enum-size, modernize-use-using)

enum {
  BpfMaxEntries = 8000,
  /// The general registers, by DWARF number, and then the pc.
  BpfMaxColumns = 33,
  /// How many words of a pt_regs or a ucontext_t hold them all.
  BpfContextWords = 64,
  BpfMaxLineTableBytes = 60 << 10,
  BpfPageKeys = 128,
  BpfMaxLevels = 4,
  BpfMaxPages = 1 << 17,
  BpfMaxComplexRules = 1 << 12,
  BpfMaxLearntRules = 1 << 18,
};

/// Read-only, so the verifier drops the code that they rule out.
struct BpfSettings {
  __u32 MaxRounds, Processors;
  /// How much of a pt_regs to read.
  __u32 StatusBytes;
  __u8 IsAArch64, IsTimed;
  /// Columns. Base is the one other register that a walk keeps track of.
  __u8 Sp, Fp, Pc, Link, Base;
  /// For each column, its word in a pt_regs and in a ucontext_t.
  __u8 InStatus[BpfMaxColumns], InContext[BpfMaxColumns];
  __u64 AddressMask;
};

/// A node of a B-tree. Each value holds from its key up to the next one, and in
/// an inner node it is the number of a page. Unused keys are BPF_NO_KEY.
struct BpfPage {
  __u64 Keys[BpfPageKeys], Values[BpfPageKeys];
  __u64 IsLeaf;
};
#define BPF_NO_KEY (~0ULL >> 1)

/// A region's value is the root of its rows, and its offset in the file in
/// units of 4 KiB. These roots are no pages.
enum { BpfNoCode, BpfNoFile, BpfNoTable, BpfFirstPage };
enum { BpfRootBits = 20, BpfOffsetShift = 12 };

/// A row's key. A return address belongs to the instruction before it.
static inline __u64 bpfKeyOf(__u64 Offset, int IsExact) {
  return 2 * Offset - !IsExact;
}

enum BpfRuleKind {
  /// In no region, so it may be any word of the stack.
  BpfNotCode,
  /// In a file whose table is not in the kernel.
  BpfUnknown,
  /// Nothing describes it, so the chain is followed on trust.
  BpfUndescribed,
  /// The program has promised a record there.
  BpfRegistered,
  BpfFromSp,
  BpfFromFp,
  /// As BpfFromFp, except on the edges of a function; see arch/.
  BpfChain,
  /// As BpfFromSp, with the return address in the link register.
  BpfLeaf,
  /// As BpfFromSp and BpfFromFp, where the slots are no longer the caller's;
  /// see unwind/Install.h.
  BpfInstallsFromSp,
  BpfInstallsFromFp,
  /// Offset is the index of a BpfComplexRule.
  BpfComplex,
  /// Offset leads from sp to a ucontext_t.
  BpfSignalReturn,
  BpfFiberStart,
  BpfOutermost,
};

/// Slots count words down from the CFA. 0 means that the register is unchanged.
union BpfRule {
  struct {
    __u64 Kind : 8;
    __s64 Offset : 24;
    __u64 ReturnSlot : 12, FpSlot : 12, BaseSlot : 8;
  } Is;
  __u64 Bits;
};
enum { BpfMaxSlot = 4095, BpfBaseIsLost = 255 };

/// An instruction in a prologue or an epilogue. Bytes is 0 for any other.
struct BpfEdge {
  union BpfRule Rule;
  __u32 Bytes;
};

static inline union BpfRule bpfRule(unsigned Kind, int Offset,
                                    unsigned ReturnSlot, unsigned FpSlot) {
  union BpfRule R;
  R.Bits =
      Kind | (__u32)Offset << 8 | (__u64)ReturnSlot << 32 | (__u64)FpSlot << 44;
  return R;
}

/// A register or the CFA, plus Offset; then the word there if it Loads; plus
/// Addend.
struct BpfPlace {
  __u16 From, Loads;
  __s32 Offset, Addend;
};
enum { BpfFromCfa = 254, BpfNowhere = 255 };

struct BpfComplexRule {
  struct BpfPlace Cfa, Return, Sp, Fp, Base;
  __u32 IsSignalFrame;
};

/// The key of a rule that the recorder worked out when a walk lacked it.
struct BpfLearntKey {
  __u64 Root, Key;
};
/// In such a key: the rule must do without the frame register.
#define BPF_WITHOUT_FP (1ULL << 63)

struct BpfProcess {
  /// Version changes with the regions, and Serial at an exec. No two processes
  /// share either.
  __u32 Version, Serial;
  __u64 Regions;
  /// Of libfpchain's unwind::Published, or 0.
  __u64 Published;
  /// As python::Interpreter. PythonRuntime is 0 if there is none.
  __u64 PythonRuntime, PythonCodeType, PythonBegin, PythonBytes;
  /// From PythonBegin to the end of the interpreter's static data.
  __u64 PythonImageBytes;
  struct PythonLayout Python;
};

enum BpfMessage { BpfStackMessage, BpfCodeMessage };

/// An entry has its kind in the top bits: an fpchain_entry, or else
/// BpfPythonEntry, with a BpfCode's Id above the index of an instruction.
enum { BpfKindShift = 61, BpfPythonEntry = 4, BpfInstructionBits = 24 };
/// Above the address in an FPCHAIN_ENTRY_TRUSTED: how many words lay from sp to
/// the record's return address, 0 if that is not known, or BpfByFrameSize if a
/// rule for BPF_WITHOUT_FP found it.
enum { BpfHeightShift = 48, BpfByFrameSize = (1 << 13) - 1 };

struct BpfStack {
  __u32 Message;
  /// That of the BpfProcess with which it was walked.
  __u32 Version;
  /// The id of the perf event that asked for it.
  __u64 Source;
  __u32 Count;
  __u16 End;
  /// Its last frame's frame register is null, or has been lost.
  __u8 EndsInNull, EndsWithoutFp;
  __u64 Nanoseconds;
  __u64 Entries[BpfMaxEntries];
};

struct BpfText {
  __u32 Bytes, Width;
  char Data[PythonMaxTextBytes];
};

/// Sent before the first stack that has a frame of this code object.
struct BpfCode {
  __u32 Message;
  __u32 FirstLine;
  __u64 Id;
  /// Unless it is 0, the address of an object that is never freed, and whose
  /// text is not in memory. The rest is then empty.
  __u64 Unread;
  /// Of the whole line table, of which only the start may have room here.
  __u64 TableAddress, TableBytes;
  struct BpfText Function, File;
  char LineTable[BpfMaxLineTableBytes];
};

/// Indices of the counts of samples that could not be sent.
enum BpfTrigger { BpfOnClock, BpfOnSwitch, BpfTriggers };

// NOLINTEND(performance-enum-size, modernize-use-using)

#endif
