// C code gains an .eh_frame, but no reference to EHABI's personality routines.
//
// RUN: fpchain-cc %{thumb} -O2 -nostdlib -static %s -o %t
// RUN: llvm-dwarfdump --eh-frame %t | FileCheck %s
// RUN: fpchain-cc %{arm} -O2 -nostdlib -static --arm-record=r7 --frames=reserve %s -o %t
// RUN: fpchain-cc %{thumb} -O2 -fdwarf-exceptions -c %s -o %t.o
// RUN: llvm-dwarfdump --eh-frame %t.o | FileCheck %s

// CHECK: CFA=R11: {{.*}}R11=[CFA-12], LR=[CFA-4]

static void *volatile escaped;

_Noreturn void _start(int size) {
  for (escaped = __builtin_alloca(size);;)
    __asm__ volatile("");
}
