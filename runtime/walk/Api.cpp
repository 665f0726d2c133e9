// The entry points of a walk.
#include "walk/Internal.h"
#include "walk/Walker.h"

using namespace fpchain::walk;

// A walk from the caller starts at the frame of one of these functions.
#define HAS_OWN_FRAME [[gnu::noinline, clang::disable_tail_calls]]

HAS_OWN_FRAME size_t fpchain_backtrace(void **Pcs, size_t Max) {
  return Walker(liveMemory(), &ThisThread, Pcs, nullptr, Max)
      .fromCaller()
      .count;
}

size_t fpchain_backtrace_context(const void *Context, void **Pcs, size_t Max) {
  return Walker(liveMemory(), &ThisThread, Pcs, nullptr, Max)
      .fromContext(Context)
      .count;
}

HAS_OWN_FRAME fpchain_walk_result fpchain_walk(const void *Context, void **Pcs,
                                               uint8_t *Kinds, size_t Max) {
  Walker W(liveMemory(), &ThisThread, Pcs, Kinds, Max);
  return Context ? W.fromContext(Context) : W.fromCaller();
}

fpchain_walk_result fpchain_walk_copy(const void *Context, const void *Copy,
                                      size_t Size, uintptr_t Address,
                                      void **Pcs, uint8_t *Kinds, size_t Max) {
  Memory Stack({Address, Address + Size}, Copy);
  return Walker(Stack, nullptr, Pcs, Kinds, Max).fromContext(Context);
}

HAS_OWN_FRAME fpchain_walk_result fpchain::walkUpTo(uintptr_t Anchor,
                                                    void **Pcs, size_t Max) {
  Walker W(liveMemory(), &ThisThread, Pcs, nullptr, Max);
  W.stopAt(Anchor);
  return W.fromCallersCaller();
}

const char *fpchain_end_name(fpchain_end End) {
  switch (End) {
  case FPCHAIN_END_COMPLETE:
    return "complete";
  case FPCHAIN_END_BUFFER_FULL:
    return "buffer full";
  case FPCHAIN_END_UNKNOWN_CODE:
    return "unknown code";
  case FPCHAIN_END_CORRUPT:
    return "corrupt";
  case FPCHAIN_END_COPY_EXHAUSTED:
    return "copy exhausted";
  }
  return "invalid";
}
