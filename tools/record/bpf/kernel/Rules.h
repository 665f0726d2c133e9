// Finds the rule for a pc.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_RULES_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_RULES_H

#include "record/bpf/arch/AArch64.h"
#include "record/bpf/arch/X86.h"
#include "record/bpf/kernel/Walk.h"

/// Sets FoundKey and FoundValue, or returns 0. A tree's first key is 0.
GLOBAL int search(struct Walk *W, __u32 Root, __u64 Key) {
  for (int Level = 0; W && Level < BpfMaxLevels; ++Level) {
    const struct BpfPage *Page = bpf_map_lookup_elem(&Pages, &Root);
    if (!Page)
      break;
    // With branches, the verifier would follow each of the 128 outcomes.
    __u64 At = 0;
#pragma unroll
    for (int Shift = __builtin_ctz(BpfPageKeys) - 1; Shift >= 0; --Shift) {
      __u64 IsBeyond = (Page->Keys[At + (1 << Shift)] - Key - 1) >> 63;
      OPAQUE(IsBeyond);
      At += IsBeyond << Shift;
    }
    W->FoundKey = Page->Keys[At];
    Root = W->FoundValue = Page->Values[At];
    if (Page->IsLeaf)
      return 1;
  }
  return 0;
}

/// As unwind::Registry::find.
GLOBAL int isRegistered(__u64 Published, __u64 Pc) {
  enum { LeafBits = 24, NodeBits = 12 };
  __u64 Node = Pc >> (LeafBits + 2 * NodeBits) ? 0 : wordAt(Published);
  if (Node)
    Node = wordAt(Node + (Pc >> (LeafBits + NodeBits)) * WordBytes);
  if (Node)
    Node = wordAt(Node + (Pc >> LeafBits) % (1 << NodeBits) * WordBytes);
  return Node &&
         wordAt(Node + Pc % (1 << LeafBits) / 64 * WordBytes) >> Pc % 64 & 1;
}

/// Gives the rule of a prologue or an epilogue, if \p Pc is in one. Returns 0
/// if the code is not in memory.
GLOBAL int lookAtEdge(struct Walk *W, __u64 Pc) {
  __u32 Code[2];
  if (!W || !readUser(Code, sizeof Code, Pc - sizeof *Code))
    return 0;
  struct BpfEdge Edge = Settings.IsAArch64 ? bpfEdgeOfAArch64(Code[0], Code[1])
                                           : bpfEdgeOfX86(Code[0], Code[1]);
  if (Edge.Bytes)
    W->Rule = Edge.Rule;
  return 1;
}

INLINE void lookForTrampoline(struct Walk *W, __u64 Pc) {
  // Two reads, since the first in a mapping has nothing before it.
  int Bytes = bpfTrampolineOfX86(wordAt(Pc - WordBytes), wordAt(Pc));
  if (Bytes)
    W->Rule = bpfRule(BpfFromSp, Bytes, 1, 0);
}

INLINE const union BpfRule *findLearnt(const struct Walk *W, __u64 Flags) {
  // Linux 6.1 takes no key from a global function's argument.
  struct BpfLearntKey Key = {W->Place.Root, W->Place.Key | Flags};
  return bpf_map_lookup_elem(&LearntRules, &Key);
}

/// Sets Rule and Place, and returns whether it may be cached.
GLOBAL int lookUpRule(struct Walk *W, __u64 Pc, int IsExact) {
  if (!W)
    return 0;
  W->Rule = bpfRule(BpfNotCode, 0, 0, 0);
  __u64 Instruction = Pc - !IsExact;
  if (Instruction >= BPF_NO_KEY / 2 ||
      !search(W, W->Process.Regions, Instruction))
    return 0;
  struct BpfLearntKey *Place = &W->Place;
  Place->Root = W->FoundValue % (1 << BpfRootBits);
  if (Place->Root == BpfNoTable) {
    W->Rule = bpfRule(BpfUnknown, 0, 0, 0);
    return 0;
  }
  if (Place->Root < BpfFirstPage) {
    if (W->Process.Published && isRegistered(W->Process.Published, Instruction))
      W->Rule = bpfRule(BpfRegistered, 0, 0, 0);
    else if (Place->Root == BpfNoFile)
      W->Rule = bpfRule(BpfUndescribed, 0, 0, 0);
    else
      return 0;
    if (IsExact)
      lookAtEdge(W, Pc);
    if (!Settings.IsAArch64 && W->Rule.Is.Kind == BpfUndescribed)
      lookForTrampoline(W, Pc);
    return 0;
  }

  __u64 RegionOffset = W->FoundValue >> BpfRootBits << BpfOffsetShift;
  Place->Key = bpfKeyOf(Pc - W->FoundKey + RegionOffset, IsExact);
  if (!search(W, Place->Root, Place->Key))
    return 0;
  W->Rule.Bits = W->FoundValue;
  if (W->Rule.Is.Kind != BpfUndescribed &&
      (W->Rule.Is.Kind != BpfChain || !IsExact || lookAtEdge(W, Pc)))
    return 1;
  const union BpfRule *Learnt = findLearnt(W, 0);
  if (Learnt) {
    W->Rule = *Learnt;
    return 1;
  }
  W->Rule = bpfRule(BpfUndescribed, 0, 0, 0);
  return 0;
}

INLINE union BpfRule findRule(struct Walk *W, __u64 Pc, bool IsExact) {
  __u64 Key = bpfKeyOf(Pc, IsExact);
  struct CachedRule *Slot = &W->Rules[mix(0, Key) % CachedRules];
  if (Slot->Key == Key && Slot->Version == W->Process.Version)
    return Slot->Rule;
  if (lookUpRule(W, Pc, IsExact))
    *Slot = (struct CachedRule){Key, W->Rule, W->Process.Version};
  return W->Rule;
}

#endif
