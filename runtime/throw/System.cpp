// Finds the system's functions at start-up, and decides whether they are the
// ones whose work the throw path knows how to do.
#include "throw/System.h"
#include "throw/Modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unwind.h>

#pragma GCC visibility push(default)
extern "C" {
void *__cxa_init_primary_exception(void *, const std::type_info *,
                                   void (*)(void *));
// libgcc has this, and neither libunwind does.
void __register_frame_table(void *);
// These sanitizers watch a throw, or the reuse of its memory.
[[gnu::weak]] void __asan_init(), __hwasan_init(), __msan_init(), __tsan_init();
#ifdef FPCHAIN_WRAP
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL) void __real_##SYMBOL();
#include "throw/Functions.def"
#endif
}
#pragma GCC visibility pop

namespace fpchain::throwing {

SystemFacts System;

#ifdef FPCHAIN_WRAP
void *systemFunction(Function F) {
  static void (*const Addresses[])() = {
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL) __real_##SYMBOL,
#include "throw/Functions.def"
  };
  return reinterpret_cast<void *>(Addresses[unsigned(F)]);
}
#else
/// Start-up asks for each, so no throw has to enter the loader.
void *systemFunction(Function F) {
  static const char *const Names[] = {
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL) #SYMBOL,
#include "throw/Functions.def"
  };
  static void *Addresses[sizeof Names / sizeof *Names];
  void *&Address = Addresses[unsigned(F)];
  if (!Address)
    Address = dlsym(RTLD_NEXT, Names[unsigned(F)]);
  return Address;
}
#endif

/// In a program that is not position-independent, its address is a stub's.
static bool hasPersonalityOf(Word Cxx) {
  Word Address = addressOf(personality);
  if (moduleStart(Address) == Cxx)
    return true;
  if (isOwn(Address))
    return moduleStart(addressOf(dlsym(RTLD_NEXT, "__gxx_personality_v0"))) ==
           Cxx;
  return moduleStart(Address) == moduleStart(getauxval(AT_ENTRY));
}

/// False if a tracer, another C++ library or another unwinder comes first.
static bool comeFromTheirLibraries() {
  Word Cxx = moduleStart(addressOf(__cxa_init_primary_exception));
  Word Gcc = moduleStart(addressOf(__register_frame_table));
  bool All = Cxx && Gcc && hasPersonalityOf(Cxx) &&
             moduleStart(addressOf(askThreadState)) == Cxx &&
             moduleStart(addressOf(freeException)) == Cxx &&
             moduleStart(addressOf(_Unwind_RaiseException)) == Gcc;
#define FPCHAIN_THROW_FUNCTION(NAME, SYMBOL)                                   \
  All &= moduleStart(addressOf(systemFunction(Function::NAME))) ==             \
         (Function::NAME == Function::Resume ? Gcc : Cxx);
#include "throw/Functions.def"
  return All;
}

/// Has the C++ library fill in a header, which shows whose layout it has.
static bool learnHeader() {
  // Another library's header may be longer.
  static Block Samples[2];
  Block &Sample = Samples[1];
  const auto *Type = reinterpret_cast<const std::type_info *>(Samples);
  __cxa_init_primary_exception(&Sample + 1, Type, nullptr);
  System.PrimaryCleanup = Sample.Head.Unwind.Cleanup;
  return Sample.Head.Unwind.Class == UnwindHeader::Primary &&
         Sample.Head.Type == Type;
}

/// libgcc_s fills a table of register sizes when it first unwinds. A library
/// with its own static libgcc resumes with that, but its personality calls
/// libgcc_s, which aborts if no throw has started there.
static void warmSharedLibgcc() {
  auto *Backtrace = reinterpret_cast<decltype(&_Unwind_Backtrace)>(
      dlsym(RTLD_DEFAULT, "_Unwind_Backtrace"));
  if (Backtrace)
    Backtrace([](_Unwind_Context *, void *) { return _URC_END_OF_STACK; },
              nullptr);
  else
    dlerror();
}

static void prepare() {
  bool IsOpen = openOwnModule();
  if (!comeFromTheirLibraries() || !IsOpen || __asan_init || __hwasan_init ||
      __msan_init || __tsan_init || !learnHeader())
    return;
  System.IsInProgram = isOwn(getauxval(AT_ENTRY));
  if (!System.IsInProgram || namesLoader())
    warmSharedLibgcc();
  // The libraries that come with the program have static TLS.
  if (Word Cxx = addressOf(askThreadState);
      System.IsInProgram || (staysLoaded(Cxx) && !isOwn(Cxx)))
    System.ThreadStateOffset =
        addressOf(askThreadState()) - addressOf(__builtin_thread_pointer());
  System.Capabilities = getauxval(AT_HWCAP2);
  System.IsUsable = true;
}

// Before the constructors of all the code that this form serves.
#ifdef FPCHAIN_WRAP
[[gnu::section(".init_array.00001")]]
#else
[[gnu::section(".preinit_array")]]
#endif
[[gnu::used]] static void (*Prepare)() = prepare;

} // namespace fpchain::throwing
