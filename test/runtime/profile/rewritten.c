// The sampler runs, and only once, after a tool has moved or lost its note.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{right} = %{expect} out.data 'near(ms("spin"), 40)' && rm out.data && not ls out.data*
// RUN: for kind in -pie -no-pie; do \
// RUN:   %{profiled} $kind %s -o linked && cp linked program && \
// RUN:   patchelf --set-rpath /a/longer/path/than/before program && \
// RUN:   ./program && %{right} && fpchain record -- ./program && %{right} && \
// RUN:   objcopy -R .note.gnu.build-id linked program && ./program && %{right} && \
// RUN:   objcopy -R '.note*' linked program && ./program && %{right} || exit; done
#include "work.h"

BUSY(spin)

int main(void) {
  spin(40);
  return 0;
}
