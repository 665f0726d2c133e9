// One chain runs through ARM and Thumb functions, and the builtins that walk it
// are right at every depth.
//
// DEFINE: %{cc} = fpchain-cc %{checked} %{thumb} %s -o %t
// DEFINE: %{step} = %{oracle} plain=linked tables=exact -- %t
// RUN: %{cc} -O0 -DLINK=-3 -DRETURN=-1 && %{step}
// RUN: %{cc} -O2 -DLINK=-3 -DRETURN=-1 && %{step}
// RUN: %{cc} -O2 --arm-record=aapcs && %{step}
// RUN: %{cc} -O0 --arm-record=r7 && %{step}
// RUN: %{cc} -O2 --arm-record=r7 && %{step}

#include "chain.h"

#pragma clang diagnostic ignored "-Wframe-address"

#ifndef LINK // in words from the frame pointer
#define LINK 0
#define RETURN 1
#endif

#define ARM __attribute__((noinline, target("arm")))
#define THUMB __attribute__((noinline, target("thumb")))
#define SAME(got, want) chain_expect_value(#got, (long)(got), (long)(want))

static void **frames[4];
static void *returns[4];

#define ENTER(depth)                                                           \
  frames[depth] = __builtin_frame_address(0);                                  \
  returns[depth] = __builtin_return_address(0);                                \
  SAME(frames[depth][RETURN], returns[depth])

#define LOOK_UP(here, up)                                                      \
  SAME(__builtin_frame_address(up), frames[(here) + (up)]);                    \
  SAME(__builtin_return_address(up), returns[(here) + (up)])

ARM void in_arm(void) {
  ENTER(0);
  SAME(frames[0][LINK], frames[1]);
  LOOK_UP(0, 1);
  LOOK_UP(0, 2);
  LOOK_UP(0, 3);
  chain_expect("in_arm in_thumb outer_arm main");
}

THUMB void in_thumb(int count, ...) {
  ENTER(1);
  LOOK_UP(1, 1);
  LOOK_UP(1, 2);
  in_arm();
  NO_TAIL_CALL();
}

ARM void outer_arm(void) {
  ENTER(2);
  in_thumb(0);
  NO_TAIL_CALL();
}

int main(void) {
  ENTER(3);
  outer_arm();
  return 0;
}
