// The instructions with which AArch64 code links and unlinks its record.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_ARCH_AARCH64_H
#define FPCHAIN_TOOLS_RECORD_BPF_ARCH_AARCH64_H

#include "record/bpf/Shared.h"

/// Takes an instruction and the one before it.
static inline struct BpfEdge bpfEdgeOfAArch64(__u32 Before, __u32 Here) {
  const __u32 NoOffset = 0xffc07fff, Push = 0xa9807bfd, Pop = 0xa8c07bfd;
  const __u32 Link = 0x910003fd, Return = 0xd65f03c0, Branch = 0x14000000;
  struct BpfEdge Edge = {bpfRule(BpfLeaf, 0, 0, 0), 4};
  if (Here == Link && (Before & NoOffset) == Push) {
    int Words = 128 - (int)(Before >> 15 & 127);
    Edge.Rule = bpfRule(BpfFromSp, 8 * Words, Words - 1, Words);
  } else if ((Here & NoOffset) != Push && Here != Return &&
             ((Before & NoOffset) != Pop || (Here & 0xfc000000) != Branch)) {
    Edge.Bytes = 0;
  }
  return Edge;
}

#endif
