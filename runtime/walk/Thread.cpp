// Finds readable stack memory without a set-up call, and keeps each thread's
// lists of fibers and interpreted frames.
//
// pthread_getattr_np allocates and locks, and /proc may be missing. But the top
// of a stack is easy to name, and the rest can be probed once, page by page.
#include "walk/Thread.h"
#include "walk/Arch.h"
#include "walk/Process.h"

#include <errno.h>
#include <sys/syscall.h>

namespace fpchain::walk {

__thread ThreadState ThisThread;

/// Orders stores for a signal handler on this thread.
static void publish() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

bool isReadable(Word Address) {
  // The kernel reads the mask before it refuses the operation. mincore and
  // msync would take a guard page for readable.
  constexpr Word NoSuchOperation = ~Word(0), MaskBytes = 8;
  return arch::systemCall(SYS_rt_sigprocmask, NoSuchOperation,
                          Address & -MaskBytes, 0, MaskBytes) == -EINVAL;
}

/// glibc and musl put a new thread's TLS just above its stack.
static Word topOfOwnStack() {
  bool IsFirst = arch::systemCall(SYS_gettid) == arch::systemCall(SYS_getpid);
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

bool findReadable(Span Wanted, Span &Window) {
  growOwnStack(Wanted.Begin);
  if (ThisThread.Stack.contains(Wanted.Begin, Wanted.size())) {
    Window = ThisThread.Stack;
    return true;
  }
  Span Found{pageOf(Wanted.Begin), pageOf(Wanted.End - 1) + PageBytes};
  if (Found.empty())
    return false;
  for (Word Page = Found.Begin; Page != Found.End; Page += PageBytes)
    if (!Window.contains(Page, PageBytes) &&
        !isReadable(Wanted.Begin > Page ? Wanted.Begin : Page))
      return false;
  // A declared stack may begin with a guard page, but has none further up.
  const Fiber *F = ThisThread.fiberAt(Wanted.Begin);
  if (F && F->Stack.End > Found.End)
    Found.End = F->Stack.End;
  if (Window.contains(Found.Begin, 0))
    Found.Begin = Window.Begin;
  Window = Found;
  return true;
}

static fpchain_frame *&topFrame() {
  ThreadState &T = ThisThread;
  return T.Innermost ? T.Innermost->Frames : T.Frames;
}

static Fiber &contents(fpchain_fiber *Handle) {
  static_assert(sizeof(Fiber) <= sizeof *Handle);
  return *reinterpret_cast<Fiber *>(Handle);
}

static void makeInnermost(Fiber &F, Fiber::Link Resumer, Fiber *Outer) {
  F.Resumer = Resumer;
  F.Outer = Outer;
  publish();
  ThisThread.Innermost = &F;
}

} // namespace fpchain::walk

using namespace fpchain::walk;

void fpchain_push_frame(fpchain_frame *Frame, const void *Pc,
                        const void *Anchor) {
  fpchain_frame *&Top = topFrame();
  Frame->pc = Pc;
  Frame->anchor = Anchor;
  Frame->previous = Top;
  publish();
  Top = Frame;
}

void fpchain_pop_frame(fpchain_frame *Frame) { topFrame() = Frame->previous; }

void fpchain_unwind_to_frame(fpchain_frame *Frame) { topFrame() = Frame; }

void fpchain_declare_fiber(fpchain_fiber *Handle, const void *Stack,
                           size_t Size) {
  Fiber &F = contents(Handle);
  F.Stack = {addressOf(Stack), addressOf(Stack) + Size};
  F.Frames = nullptr;
}

[[gnu::noinline]] void fpchain_enter_fiber(fpchain_fiber *Handle) {
  Word Fp = addressOf(__builtin_frame_address(0));
  Word Own[arch::Columns];
  arch::capture(Own);
  Fiber &F = contents(Handle);
  // A longjmp may have skipped fpchain_leave_fiber. The list must not loop.
  Fiber *Outer = ThisThread.Innermost;
  for (const Fiber *Entered = Outer; Entered; Entered = Entered->Outer)
    if (Entered == &F)
      ThisThread.Innermost = Outer = F.Outer;
  makeInnermost(F,
                {Own[arch::Pc], Fp, load<Word>(Fp + arch::ReturnAddressOffset),
                 load<Word>(Fp + arch::PreviousFpOffset)},
                Outer);
}

void fpchain_leave_fiber(void) {
  if (const Fiber *F = ThisThread.Innermost)
    ThisThread.Innermost = F->Outer;
}

void fpchain_relink_fiber(fpchain_fiber *Next) {
  const Fiber *Current = ThisThread.Innermost;
  if (!Current)
    return;
  // A switch back to a fiber that is still entered leaves those above it.
  for (Fiber *F = ThisThread.Innermost; F; F = F->Outer) {
    if (F == &contents(Next)) {
      ThisThread.Innermost = F;
      return;
    }
  }
  makeInnermost(contents(Next), Current->Resumer, Current->Outer);
}
