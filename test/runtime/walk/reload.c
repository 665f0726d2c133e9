// A library that takes the address of a closed one gets none of its rules.
// DEFINE: %{library} = -O2 -shared -fPIC %S/Inputs/library.c
// RUN: fpchain-cc %{walk} %s -o %t
// RUN: gcc %{library} -DFRAME_BYTES=200 -o %t.a.so
// RUN: gcc %{library} -DFRAME_BYTES=400 -o %t.b.so
// RUN: %t %t.a.so %t.b.so
// RUN: gcc %{library} -DFRAME_BYTES=200 -Wl,--build-id=none -o %t.a.so
// RUN: gcc %{library} -DFRAME_BYTES=400 -Wl,--build-id=none -o %t.b.so
// RUN: %t %t.a.so %t.b.so
//
// Nor is the chain taken to hold where it once did.
// RUN: fpchain-cc %{library} -fuse-ld=bfd -o %t.a.so
// RUN: fpchain-cc %{library} -fuse-ld=bfd --frames=off -o %t.b.so
// RUN: %t %t.a.so %t.b.so
#include "recorded.h"

#include <dlfcn.h>
#include <unistd.h>

static void *return_address;

NOINLINE static void check(void *unused) {
  (void)unused;
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(t.pcs[2] == return_address);
}

// Both go by one name, as when a plugin is rebuilt.
NOINLINE static uintptr_t visit(const char *file, const char *name) {
  FRAME();
  unlink(name);
  REQUIRE(!link(file, name));
  void *library = dlopen(name, RTLD_NOW);
  REQUIRE(library);
  void (*call_back)(void (*)(void *), void **) = dlsym(library, "call_back");
  call_back(check, &return_address);
  REQUIRE(!dlclose(library));
  return (uintptr_t)call_back;
}

int main(int argc, char **argv) {
  CALLBACK();
  REQUIRE(argc == 3);
  char name[4096];
  snprintf(name, sizeof name, "%s.so", argv[0]);
  uintptr_t address = visit(argv[1], name);
  for (int i = 0; i < 4; i++)
    REQUIRE(visit(argv[2 - i % 2], name) == address);
  return 0;
}
