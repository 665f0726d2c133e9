// The functions of the Itanium C++ ABI (2.4, 2.5) that a throw and a catch
// call. Each either does all that libstdc++'s would, or passes the call on
// untouched, so any mixture of the two works.
#include "Throw.h"
#include "throw/Blocks.h"
#include "throw/Probe.h"
#include "throw/Search.h"
#include "throw/System.h"

#ifdef FPCHAIN_WRAP
#define ENTRY(SYMBOL) asm("__wrap_" #SYMBOL)
#else
#define ENTRY(SYMBOL) asm(#SYMBOL) __attribute__((visibility("default")))
#endif

namespace fpchain::throwing {

void *allocate(size_t Bytes) ENTRY(__cxa_allocate_exception);
void *beginCatch(UnwindHeader *Exception) ENTRY(__cxa_begin_catch);
void endCatch() ENTRY(__cxa_end_catch);

using HandlerFunction = void (*)();
[[gnu::visibility("default")]] HandlerFunction
terminateHandler() asm("_ZSt13get_terminatev");
[[gnu::visibility("default")]] HandlerFunction
unexpectedHandler() asm("_ZSt14get_unexpectedv");

static Blocks Spares;

/// After the static destructors of a library, which may throw.
[[gnu::destructor(101)]] static void freeSpares() { Spares.freeAll(); }

static bool mayUnwind() {
  return System.IsUsable && !hasHiddenState(System.Capabilities);
}

[[noreturn, gnu::always_inline]] static inline void
land(Header &H, const Frame &Target, const Landing &L) {
  FPCHAIN_PROBE("libgcc", "unwind", Target.Sp, L.Pad);
  __fpchain_land(&H.Unwind, L.Selector, Target, L.Sp, L.Pad);
}

[[gnu::always_inline]] static inline void noteHandler(Header &H,
                                                      const Handler &Found) {
  H.Selector = Found.Selector;
  H.setSalt(Found.Salt);
  H.Lsda = Found.Lsda;
  H.LandingPad = Found.Pad;
  H.Adjusted = Found.Adjusted;
  H.Unwind.StopFunction = 0;
  H.Unwind.HandlerSp = Found.FrameSp;
}

[[gnu::always_inline]] static inline void start(Header &H) {
  H.OnUnexpected = unexpectedHandler();
  H.OnTerminate = terminateHandler();
  ++threadState()->Uncaught;
}

void *allocate(size_t Bytes) {
  if (System.IsUsable && Bytes <= Blocks::MaxObjectBytes)
    return Spares.take(Bytes) + 1;
  return callSystem<void *>(Function::Allocate, Bytes);
}

void *__fpchain_throw(void *Object, const std::type_info *Type,
                      Destructor Destroy, Frame &Caller) {
  Landing First;
  Handler Found;
  if (!mayUnwind() || !Type || !search(Caller, {Type, Object}, First, Found))
    return systemFunction(Function::Throw);
  FPCHAIN_PROBE("libstdcxx", "throw", Object, Type);
  Block &B = Block::of(Object);
  B.References = 1;
  B.Head.Type = Type;
  B.Head.Destroy = Destroy;
  B.Head.Unwind.Class = UnwindHeader::Primary;
  B.Head.Unwind.Cleanup = System.PrimaryCleanup;
  start(B.Head);
  noteHandler(B.Head, Found);
  land(B.Head, Caller, First);
}

void *__fpchain_rethrow(Word, Word, Word, Frame &Caller) {
  if (!mayUnwind())
    return systemFunction(Function::Rethrow);
  ThreadState &Thread = *threadState();
  Header *H = Thread.Caught;
  Landing First;
  Handler Found;
  if (!H || !H->Unwind.isNative() || H->Unwind.StopFunction ||
      !H->thrown().Type || !search(Caller, H->thrown(), First, Found))
    return systemFunction(Function::Rethrow);
  ++Thread.Uncaught;
  H->Handlers = -H->Handlers;
  FPCHAIN_PROBE("libstdcxx", "rethrow", H->thrown().Object, H->thrown().Type);
  noteHandler(*H, Found);
  land(*H, Caller, First);
}

/// The primary's own cleanup drops the reference, and judges the reason.
static void releaseDependent(int Reason, UnwindHeader *Exception) {
  Header &H = Header::of(Exception);
  UnwindHeader &Primary = Block::of(H.PrimaryObject).Head.Unwind;
  Spares.give(&Block::of(&H + 1));
  System.PrimaryCleanup(Reason, &Primary);
}

void *__fpchain_rethrow_pointer(void *const *Pointer, Word, Word,
                                Frame &Caller) {
  void *Object = *Pointer;
  Landing First;
  Handler Found;
  // The exception could outlive a library's releaseDependent.
  if (!mayUnwind() || !System.IsInProgram || !Object ||
      !Block::of(Object).Head.Type ||
      !search(Caller, {Block::of(Object).Head.Type, Object}, First, Found))
    return systemFunction(Function::RethrowPointer);
  Block *B = Spares.take(0);
  __atomic_fetch_add(&Block::of(Object).References, 1, __ATOMIC_ACQ_REL);
  B->Head.PrimaryObject = Object;
  B->Head.Unwind.Class = UnwindHeader::Dependent;
  B->Head.Unwind.Cleanup = releaseDependent;
  start(B->Head);
  noteHandler(B->Head, Found);
  land(B->Head, Caller, First);
}

void *__fpchain_resume(UnwindHeader *Exception, Word, Word, Frame &Caller) {
  Header &H = Header::of(Exception);
  Landing Next;
  if (!mayUnwind() || !Exception->isNative() || Exception->StopFunction ||
      !H.thrown().Type || !findNextLanding(Caller, H, Next))
    return systemFunction(Function::Resume);
  land(H, Caller, Next);
}

void *beginCatch(UnwindHeader *Exception) {
  if (!System.IsUsable || !Exception->isNative())
    return callSystem<void *>(Function::BeginCatch, Exception);
  Header &H = Header::of(Exception);
  ThreadState &Thread = *threadState();
  H.Handlers = (H.Handlers < 0 ? -H.Handlers : H.Handlers) + 1;
  --Thread.Uncaught;
  if (Thread.Caught != &H) {
    H.NextCaught = Thread.Caught;
    Thread.Caught = &H;
  }
  FPCHAIN_PROBE("libstdcxx", "catch", H.Adjusted, H.thrown().Type);
  return H.Adjusted;
}

static void release(Header &H) {
  Block &B = Block::of(&H + 1);
  // With one reference, no other thread can take a second.
  if (H.Unwind.Cleanup == System.PrimaryCleanup && Blocks::isReusable(B) &&
      __atomic_load_n(&B.References, __ATOMIC_ACQUIRE) == 1) {
    B.References = 0;
    if (H.Destroy)
      H.Destroy(&B + 1);
    Spares.give(&B);
  } else if (H.Unwind.Cleanup) {
    H.Unwind.Cleanup(UnwindHeader::Caught, &H.Unwind);
  }
}

void endCatch() {
  if (!System.IsUsable)
    return callSystem<void>(Function::EndCatch);
  ThreadState &Thread = *threadState();
  Header *H = Thread.Caught;
  if (!H || !H->Unwind.isNative() || !H->Handlers)
    return callSystem<void>(Function::EndCatch);
  if (H->Handlers == 1) {
    Thread.Caught = H->NextCaught;
    release(*H);
  } else if (H->Handlers > 1) {
    --H->Handlers;
  } else if (++H->Handlers == 0) {
    Thread.Caught = H->NextCaught;
  }
}

} // namespace fpchain::throwing
