// The buffer's bounds, the reasons, errno, and depth without a limit.
// RUN: %{each-target}
// RUN: fpchain-cc %{a64} %{walk} -mbranch-protection=standard %s -o %t && %{run-a64} %t
// RUN: fpchain-cc %{thumb} %{walk} --arm-record=r7 %s -o %t && %{run-thumb} %t
// RUN: fpchain-cc %{arm} %{walk} --arm-record=aapcs %s -o %t && %{run-arm} %t
// RUN: fpchain-cc %{walk} --frames=calls %s -o %t && %t
// RUN: fpchain-cc %{walk} --frames=reserve %s -o %t && %t
//
// With no code table, and with one that is not sorted.
// RUN: fpchain-cc %{walk} -ffunction-sections -fuse-ld=gold -Wl,--gc-sections %s -o %t && %t
// RUN: fpchain-cc %{walk} -ffunction-sections -fuse-ld=gold %s -o %t && %t
//
// From another compiler. GCC links a static program without .eh_frame_hdr.
// RUN: gcc %{walk} -I%{build}/include %s -L%{build}/lib -lfpchain -Wl,-rpath,%{build}/lib -o %t && %t
// RUN: gcc %{walk} -I%{build}/include -static %s %{build}/lib/libfpchain.a -o %t && %t
#include "recorded.h"

#include <errno.h>
#include <string.h>

enum { DEEP = 30000 };
static void *deep_pcs[DEEP + 64];

NOINLINE static void check_bounds(void) {
  FRAME();
  struct trace whole;
  errno = EDOM;
  EXPECT_WHOLE(whole, NULL);
  REQUIRE(errno == EDOM);
  REQUIRE((uintptr_t)whole.pcs[1] == own.pc);
  REQUIRE(count_kind(&whole, FPCHAIN_ENTRY_RETURN_ADDRESS) ==
          whole.result.count);

  size_t depth = whole.result.count;
  for (size_t max = 0; max <= depth + 1; max++) {
    struct trace t = {0};
    memset(t.kinds, 9, sizeof t.kinds);
    t.result = fpchain_walk(NULL, t.pcs, t.kinds, max);
    size_t count = max < depth ? max : depth;
    REQUIRE(t.result.count == count && !t.pcs[count] && t.kinds[count] == 9);
    REQUIRE(t.result.end ==
            (max < depth ? FPCHAIN_END_BUFFER_FULL : FPCHAIN_END_COMPLETE));
    REQUIRE(fpchain_backtrace(t.pcs, max) == count && !t.pcs[count]);
    for (size_t i = 1; i < count; i++)
      REQUIRE(t.pcs[i] == whole.pcs[i]);
  }
  REQUIRE(fpchain_backtrace(NULL, 0) == 0);
  REQUIRE(fpchain_backtrace(whole.pcs, SIZE_MAX) == depth);
  REQUIRE(fpchain_backtrace_context(NULL, whole.pcs, 8) == 0);
}

NOINLINE static void huge_frame(int size) {
  FRAME();
  volatile char fixed[300000], dynamic[size];
  fixed[0] = dynamic[0] = 1;
  check_bounds();
  fixed[1] = dynamic[0];
}

NOINLINE static size_t recurse(int depth) {
  volatile size_t count;
  count = depth ? recurse(depth - 1) : fpchain_backtrace(deep_pcs, DEEP + 64);
  return count;
}

int main(int argc, char **argv) {
  (void)argv;
  CALLBACK();
  huge_frame(argc * 70000);
  size_t shallow = recurse(argc - 1);
  REQUIRE(recurse(DEEP) == shallow + DEEP);
  REQUIRE(!strcmp(fpchain_end_name(FPCHAIN_END_BUFFER_FULL), "buffer full"));
  return 0;
}
