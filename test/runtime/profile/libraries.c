// Samples name the library that was loaded when they were taken, even if another
// takes its addresses at once. However many parts of a process bring a sampler,
// one runs.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{library} = fpchain-cc -O2 -fPIC -shared %S/Inputs/plugin.c
// RUN: %{library} -DNAME=first -o one.so && %{library} -DNAME=other -o two.so
// RUN: %{profiled} %s -o profiled
// DEFINE: %{right} = %{expect} out.data 'near(ms("first run main"), 60)' 'near(ms("other run main"), 120)'
// RUN: ./profiled && %{right}
// RUN: env FPCHAIN_CLOCK=timer ./profiled && %{expect} out.data 'near(ms("run main"), 180)' 'ms("first") < ms("other")'
//
// RUN: %{library} -p -DNAME=first -o one.so && %{library} -p -DNAME=other -o two.so
// RUN: fpchain-cc -O2 -D_GNU_SOURCE -I%S/Inputs %s -o plain
// RUN: ./plain && %{right}
// RUN: ./profiled && %{right}
// RUN: fpchain record -- ./profiled && %{right}
// RUN: test $(ls out.data* | wc -l) = 1
#include "work.h"

#include <dlfcn.h>
#include <glob.h>

int main(void) {
  for (int round = 0; round < 20; round++) {
    const char *name = round % 2 ? "./two.so" : "./one.so";
    void *library = dlopen(name, RTLD_NOW);
    REQUIRE(library);
    ((void (*)(double))dlsym(library, "run"))(round % 2 ? 12 : 6);
    dlclose(library);
    REQUIRE(!dlopen(name, RTLD_NOW | RTLD_NOLOAD));
  }
  glob_t threads;
  REQUIRE(glob("/proc/self/task/*", 0, 0, &threads) == 0);
  REQUIRE(threads.gl_pathc == 2);
}
