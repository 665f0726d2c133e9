// The instructions with which x86-64 code links and unlinks its record.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_ARCH_X86_H
#define FPCHAIN_TOOLS_RECORD_BPF_ARCH_X86_H

#include "record/bpf/Shared.h"

/// Takes the four bytes before an instruction, and its first four.
static inline struct BpfEdge bpfEdgeOfX86(__u32 Before, __u32 Here) {
  const __u32 Endbr64 = 0xfa1e0ff3, PushAndLink = 0xe5894855, PopFp = 0x5d;
  const __u32 Return = 0xc3, Jump = 0xe9, ShortJump = 0xeb;
  struct BpfEdge Edge = {bpfRule(BpfFromSp, 8, 1, 0), 0};
  __u32 Opcode = Here & 0xff;
  if (Here == Endbr64) {
    Edge.Bytes = 4;
  } else if (Here == PushAndLink) {
    Edge.Bytes = 1;
  } else if ((Here << 8 | Before >> 24) == PushAndLink) {
    Edge.Rule = bpfRule(BpfFromSp, 16, 1, 2);
    Edge.Bytes = 3;
  } else if (Before >> 24 == PopFp) {
    Edge.Bytes = Opcode == Return      ? 1
                 : Opcode == ShortJump ? 2
                 : Opcode == Jump      ? 5
                                       : 0;
  }
  return Edge;
}

/// Up to 3.13, CPython's trampolines for perf link no record. Their code is
/// sub $8, %rsp; call *%rcx; add $8, %rsp; ret. Takes the eight bytes before an
/// instruction and its first eight, and gives the size of that frame, or 0.
static inline int bpfTrampolineOfX86(__u64 Before, __u64 Here) {
  const __u64 First = 0x8348d1ff08ec8348, Last = 0xc308c48348d1ff08;
  if (Here == First || (Here << 56 | Before >> 8) == Last)
    return 8;
  int IsCall = (Here << 8 | Before >> 56) == Last;
  return IsCall || (Here << 24 | Before >> 40) == Last ? 16 : 0;
}

#endif
