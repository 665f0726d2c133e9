// Fibers and pushed interpreter frames, as in unwind/Links.h. Each pass of a
// loop there is a round of the one loop here.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_LINKS_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_LINKS_H

#include "record/bpf/kernel/Walk.h"

/// As unwind::Fiber.
struct Fiber {
  __u64 Begin, End;
  __u64 ResumerPc, ResumerFp, CallerPc, CallerFp;
  __u64 Outer, Frames;
};

INLINE void enterStack(struct Walk *W) {
  struct LinkWalk *L = &W->Links;
  L->Entry = W->Sp;
  L->Next.Anchor = ~0ULL;
  L->FiberCandidate = L->InnermostFiber;
  L->FrameCandidate = L->Unspliced;
}

INLINE void beginLinks(struct Walk *W) {
  __u64 Published = W->Process.Published, Links[2] = {};
  __u64 Offset = Published ? wordAt(Published + WordBytes) : 0;
  if (Offset)
    readUser(Links, sizeof Links, W->ThreadPointer + Offset);
  W->Links.InnermostFiber = Links[0];
  W->Links.ThreadFrames = W->Links.Unspliced = Links[1];
  W->Links.InFiber = 0;
  enterStack(W);
}

/// Each fiber has its own list of interpreted frames.
GLOBAL int tryFiber(struct Walk *W) {
  if (!W)
    return 1;
  struct LinkWalk *L = &W->Links;
  struct Fiber F;
  readUser(&F, sizeof F, L->FiberCandidate);
  __u64 Now = F.Begin <= L->Entry && L->Entry <= F.End ? L->FiberCandidate : 0;
  L->FiberCandidate = Now ? 0 : F.Outer;
  if (L->FiberCandidate)
    return 0;
  if (Now != L->InFiber)
    L->FrameCandidate = L->Unspliced = Now ? F.Frames : L->ThreadFrames;
  L->InFiber = Now;
  L->FiberBegin = F.Begin;
  L->FiberEnd = F.End;
  return 0;
}

/// Passes over frames that are not on the part of the stack still to be walked.
GLOBAL int tryPushedFrame(struct Walk *W) {
  if (!W)
    return 1;
  struct LinkWalk *L = &W->Links;
  readUser(&L->Next, sizeof L->Next, L->FrameCandidate);
  bool IsAhead = L->Next.Anchor >= L->Entry;
  L->FrameCandidate = IsAhead ? 0 : L->Next.Previous;
  if (!IsAhead)
    L->Next.Anchor = ~0ULL;
  return 0;
}

INLINE int emitPushedFrame(struct Walk *W) {
  struct LinkWalk *L = &W->Links;
  L->FrameCandidate = L->Unspliced = L->Next.Previous;
  L->Next.Anchor = ~0ULL;
  return emit(W, FPCHAIN_ENTRY_INTERPRETED, L->Next.Pc);
}

#endif
