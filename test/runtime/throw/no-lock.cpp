// A thread throws while another holds the loader's lock. Then several throw
// through more call sites than the cache has room for.
//
// RUN: fpchain-c++ --unwinder=fpchain -O1 %s -o %t && UNWINDER=fpchain %t
#include "Inputs/Trace.h"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

// Functions of 16 bytes that call their argument. Neighbours' frames differ, so
// a rule that is taken for another's leads astray.
constexpr unsigned Sites = 40000;
asm(R"(
.macro SITE bytes
  .balign 16
  .cfi_startproc
  sub $\bytes, %rsp
  .cfi_adjust_cfa_offset \bytes
  call *%rdi
  .cfi_endproc
.endm
.pushsection .text.sites, "ax"
.balign 16
FirstSite:
.rept 8000
  SITE 8; SITE 24; SITE 40; SITE 56; SITE 72
.endr
.popsection
)");
extern "C" char FirstSite[];

static void throwThrough(unsigned Site) {
  try {
    reinterpret_cast<void (*)(void (*)())>(FirstSite +
                                           Site % Sites * 16)([] { throw 7; });
  } catch (int Value) {
    if (Value == 7)
      return;
  }
  abort();
}

static void inThreads(int Count, void *(*Body)(void *)) {
  pthread_t All[4];
  for (long I = 0; I < Count; ++I)
    pthread_create(All + I, nullptr, Body, reinterpret_cast<void *>(I));
  for (int I = 0; I < Count; ++I)
    pthread_join(All[I], nullptr);
}

int main() {
  alarm(100);
  expectUnwinder();
  dl_iterate_phdr(
      [](dl_phdr_info *, size_t, void *) {
        inThreads(1, [](void *) -> void * { return throwThrough(0), nullptr; });
        return 1;
      },
      nullptr);

  inThreads(4, [](void *Number) -> void * {
    for (unsigned I = 0; I < 3 * Sites; ++I)
      throwThrough(I * 7 + reinterpret_cast<long>(Number) * 5);
    return nullptr;
  });
}
