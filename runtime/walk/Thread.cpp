// Finds readable stack memory without a set-up call, and keeps each thread's
// lists of fibers and interpreted frames.
//
// pthread_getattr_np allocates and locks, and /proc may be missing. But the top
// of a stack is easy to name, and the rest can be probed once, page by page.
#include "walk/Thread.h"
#include "base/System.h"

namespace fpchain::walk {

__thread ThreadState ThisThread;
OwnStacks ThisThreadsStacks;

[[gnu::constructor]] static void publishLinks() {
  fpchain_published.LinksOffset =
      addressOf(&ThisThread.Links) - addressOf(__builtin_thread_pointer());
}

static Fiber *fiberAt(Word Address) {
  return reinterpret_cast<Fiber *>(Address);
}
static Fiber *innermost() { return fiberAt(ThisThread.Links.Fiber); }

/// Orders stores for a signal handler on this thread.
static void publish() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

/// glibc and musl put a new thread's TLS just above its stack.
static Word topOfOwnStack() {
  bool IsFirst = base::threadId() == base::processId();
  return IsFirst ? process().StackTop : addressOf(&ThisThread);
}

/// Extends the known stack down to \p Address if no hole lies between.
static void growOwnStack(Word Address) {
  // It bounds the one-time cost of an address that is on some other stack.
  constexpr Word ReachBytes = 32 << 20;
  ThreadState &T = ThisThread;
  if (!T.Stack.End) {
    Word Top = topOfOwnStack();
    T.Stack.Begin = pageOf(Top);
    publish();
    T.Stack.End = Top;
  }
  Word Known = T.Stack.Begin;
  if (Address >= Known || Address < T.Floor || Known - Address > ReachBytes)
    return;
  for (Word Page = pageOf(Address); Page < Known; Page += PageBytes) {
    if (!isReadable(Page)) {
      T.Floor = Page + PageBytes;
      return;
    }
  }
  T.Stack.Begin = pageOf(Address);
}

bool OwnStacks::view(Span Wanted, Bytes &Window) {
  const Fiber *Holder = nullptr;
  for (const Fiber *F = innermost(); F && !Holder; F = fiberAt(F->Outer)) {
    if (Span Own{addressOf(F), addressOf(F + 1)};
        Own.contains(Wanted.Begin, Wanted.size())) {
      Window = {Own};
      return true;
    }
    Holder = F->Stack.contains(Wanted.Begin, 0) ? F : nullptr;
  }
  growOwnStack(Wanted.Begin);
  if (ThisThread.Stack.contains(Wanted.Begin, Wanted.size())) {
    Window = {ThisThread.Stack};
    return true;
  }
  if (!ThisProcess.view(Wanted, Window))
    return false;
  // A declared stack may begin with a guard page, but has none further up.
  if (Holder && Holder->Stack.End > Window.End)
    Window.End = Holder->Stack.End;
  return true;
}

static Word &topFrame() {
  return innermost() ? innermost()->Frames : ThisThread.Links.Frames;
}

static Fiber &contents(fpchain_fiber *Handle) {
  static_assert(sizeof(Fiber) <= sizeof *Handle);
  return *reinterpret_cast<Fiber *>(Handle);
}

static void makeInnermost(Fiber &F, Fiber::Link Resumer, Word Outer) {
  F.Resumer = Resumer;
  F.Outer = Outer;
  publish();
  ThisThread.Links.Fiber = addressOf(&F);
}

} // namespace fpchain::walk

using namespace fpchain::walk;

void fpchain_push_frame(fpchain_frame *Frame, const void *Pc,
                        const void *Anchor) {
  Word &Top = topFrame();
  Frame->pc = Pc;
  Frame->anchor = Anchor;
  Frame->previous = reinterpret_cast<fpchain_frame *>(Top);
  publish();
  Top = addressOf(Frame);
}

void fpchain_pop_frame(fpchain_frame *Frame) {
  topFrame() = addressOf(Frame->previous);
}

void fpchain_unwind_to_frame(fpchain_frame *Frame) {
  topFrame() = addressOf(Frame);
}

void fpchain_declare_fiber(fpchain_fiber *Handle, const void *Stack,
                           size_t Size) {
  Fiber &F = contents(Handle);
  F.Stack = {addressOf(Stack), addressOf(Stack) + Size};
  F.Frames = 0;
}

[[gnu::noinline]] void fpchain_enter_fiber(fpchain_fiber *Handle) {
  Word Fp = addressOf(__builtin_frame_address(0));
  Word Own[MaxColumns];
  capture(Own);
  Fiber &F = contents(Handle);
  // A longjmp may have skipped fpchain_leave_fiber. The list must not loop.
  Word Outer = ThisThread.Links.Fiber;
  for (const Fiber *Entered = innermost(); Entered;
       Entered = fiberAt(Entered->Outer))
    if (Entered == &F)
      ThisThread.Links.Fiber = Outer = F.Outer;
  makeInnermost(F,
                {Own[Native.Pc], Fp,
                 load<Word>(Fp + Native.ReturnAddressOffset),
                 load<Word>(Fp + Native.PreviousFpOffset)},
                Outer);
}

void fpchain_leave_fiber(void) {
  if (const Fiber *F = innermost())
    ThisThread.Links.Fiber = F->Outer;
}

void fpchain_relink_fiber(fpchain_fiber *Next) {
  const Fiber *Current = innermost();
  if (!Current)
    return;
  // A switch back to a fiber that is still entered leaves those above it.
  for (Fiber *F = innermost(); F; F = fiberAt(F->Outer)) {
    if (F == &contents(Next)) {
      ThisThread.Links.Fiber = addressOf(F);
      return;
    }
  }
  makeInnermost(contents(Next), Current->Resumer, Current->Outer);
}
