// The system's implementation, which gets whatever is unusual.
//
// The throw path is built in two forms. One defines the ABI's own names, so
// that a dynamic program serves all its libraries. The other, FPCHAIN_WRAP, is
// for the linker's --wrap, and serves the objects of one link.
#ifndef FPCHAIN_THROW_SYSTEM_H
#define FPCHAIN_THROW_SYSTEM_H

#include "throw/Exception.h"

namespace fpchain::throwing {

// These are never replaced.
[[gnu::visibility("default")]] ThreadState *
askThreadState() asm("__cxa_get_globals");
[[gnu::visibility("default")]] void
freeException(void *Object) asm("__cxa_free_exception");
[[gnu::visibility("default")]] void personality() asm("__gxx_personality_v0");

#pragma GCC visibility push(hidden)

enum class Function : uint8_t {
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL) NAME,
#include "throw/Functions.def"
};

void *systemFunction(Function F);

template <class Result, class... Arguments>
Result callSystem(Function F, Arguments... Values) {
  return reinterpret_cast<Result (*)(Arguments...)>(systemFunction(F))(
      Values...);
}

struct SystemFacts {
  /// False until start-up has found libstdc++ and libgcc, with nothing else
  /// standing in for them. Until then every call is passed on.
  bool IsUsable;
  /// Whether this copy is in the program, and so is never unloaded.
  bool IsInProgram;
  /// For hasHiddenState.
  Word Capabilities;
  /// libstdc++'s, which outlives a library that throws and is then unloaded.
  void (*PrimaryCleanup)(int, UnwindHeader *);
  /// From the thread pointer, if that is the same in every thread; or 0.
  Word ThreadStateOffset;
};
extern SystemFacts System;

/// libstdc++ would call __tls_get_addr, and neither has a frame record.
inline ThreadState *threadState() {
  if (!System.ThreadStateOffset)
    return askThreadState();
  return reinterpret_cast<ThreadState *>(addressOf(__builtin_thread_pointer()) +
                                         System.ThreadStateOffset);
}

#pragma GCC visibility pop

} // namespace fpchain::throwing

#endif
