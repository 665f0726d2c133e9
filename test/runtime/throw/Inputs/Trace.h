// What the throw path's tests share. They print all that a program can see of
// an exception, for comparison with the system's unwinder.
#ifndef FPCHAIN_TEST_TRACE_H
#define FPCHAIN_TEST_TRACE_H

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

#define NOINLINE __attribute__((noinline))

struct Guard {
  const char *Name;
  ~Guard() { printf("~%s uncaught=%d\n", Name, std::uncaught_exceptions()); }
};

/// Runs a function below a frame with a cleanup.
template <class Function> NOINLINE void guarded(const char *Name, Function F) {
  Guard G{Name};
  F();
}

/// A type that notices who matches it. libstdc++ counts an exception before the
/// search for its handler. fpchain counts it after, as it may yet hand over.
struct Witness : std::type_info {
  Witness() : type_info("Witness") {}
  bool __is_pointer_p() const override {
    Unwinder = std::uncaught_exceptions() ? "system" : "fpchain";
    return false;
  }
  mutable const char *Unwinder = "nobody";
};

/// The name of the unwinder that carries this module's ordinary exceptions.
static inline const char *unwinder() {
  Witness Type;
  try {
    abi::__cxa_throw(abi::__cxa_allocate_exception(1), &Type, nullptr);
  } catch (Guard &) {
    abort();
  } catch (...) {
  }
  return Type.Unwinder;
}

/// Keeps a comparison from passing with the system's unwinder on both sides.
static inline void expectUnwinder() {
  const char *Wanted = getenv("UNWINDER");
  if (strcmp(unwinder(), Wanted) != 0) {
    fprintf(stderr, "the unwinder is %s, not %s\n", unwinder(), Wanted);
    exit(1);
  }
}

#endif
