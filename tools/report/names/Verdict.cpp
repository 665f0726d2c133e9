#include "Verdict.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpchain::report {

// A C library built without frame pointers ends the chain at the first of its
// frames, so the functions just inside the true start count as well.
static constexpr StringLiteral ThreadStarts[] = {
    "main",           "_start",          "_dl_start_user",
    "_dl_start",      "start_thread",    "__libc_start_call_main",
    "thread_start",   "__start_context", "__libc_start_main",
    "runtime.goexit", "runtime.mstart",  "execute_native_thread_routine"};

/// These also run in the parent, but call nothing there.
static constexpr StringLiteral Clones[] = {"clone", "__clone", "clone3",
                                           "__clone3", "__GI___clone3"};

// Stripped of their names, __libc_start_call_main, start_thread and libstdc++'s
// execute_native_thread_routine are known by the functions that follow them.
static constexpr StringLiteral AfterThreadStarts[] = {
    "__libc_start_main", "pthread_create", "_ZNSt6thread6_StateD1Ev"};

bool startsThread(const Description &D, const Location &L) {
  if (is_contained(AfterThreadStarts, D.Precedes))
    return true;
  if (D.Frames.empty())
    return false;
  StringRef Name = D.Frames.front().Name;
  return is_contained(ThreadStarts, Name) ||
         (L.IsReturnAddress && is_contained(Clones, Name));
}

static const Function &outerFunction(const Profile &P, uint32_t LocationId) {
  return P.function(P.frames(LocationId).front());
}

/// The number of frames that the recorder found.
static size_t depthOf(const Stack &S) {
  return S.Locations.size() - (S.Caller != CallerState::Recorded);
}

static ArrayRef<uint32_t> withoutGarbage(const Profile &P, const Stack &S) {
  ArrayRef<uint32_t> Chain = S.Locations;
  while (Chain.size() > 1 &&
         (outerFunction(P, Chain.back()).Kind == Function::Unmapped ||
          P.Locations[Chain.back()].FollowsNoCall))
    Chain = Chain.drop_back();
  return Chain;
}

std::vector<Stack *> judgeStacks(const Profile &P, Event &E) {
  std::vector<Stack *> Broken;
  size_t Deepest = 0;
  for (const Stack &S : E.Stacks)
    Deepest = std::max(Deepest, depthOf(S));

  for (Stack &S : E.Stacks) {
    if (S.Ending < Verdict::Unknown)
      continue;
    ArrayRef<uint32_t> Chain = withoutGarbage(P, S);
    // The limit may have been raised, but then some stack would be deeper.
    bool IsCut = S.Ending == Verdict::WholeOrCut ||
                 (S.Ending == Verdict::UnknownAtLimit && Chain == S.Locations &&
                  depthOf(S) == Deepest);
    bool IsKernelThread =
        E.HasUserStacks &&
        outerFunction(P, S.Locations.back()).Kind == Function::Kernel;
    if (any_of(reverse(Chain),
               [&](uint32_t Id) { return P.Locations[Id].StartsThread; })) {
      S.Ending = Verdict::Whole;
      S.Locations = Chain;
      S.OutranCopy = false;
    } else {
      S.Ending = IsCut            ? Verdict::Cut
                 : IsKernelThread ? Verdict::Whole
                                  : Verdict::Broken;
    }
    if (S.Ending == Verdict::Broken)
      Broken.push_back(&S);
  }
  return Broken;
}

const Function &lastKnownFunction(const Profile &P, const Stack &S) {
  const Function &Last = outerFunction(P, withoutGarbage(P, S).back());
  return Last.Kind == Function::Kernel ? outerFunction(P, S.Locations.back())
                                       : Last;
}

Cost costOf(const Event &E, Verdict Ending) {
  return E.costWhere([&](const Stack &S) { return S.Ending == Ending; });
}

} // namespace fpchain::report
