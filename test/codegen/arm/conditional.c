// A conditional pop may return, but no table could describe what follows one
// that does not. ARMv4T returns by a separate instruction.
//
// DEFINE: %{cc} = fpchain-cc --target=arm-linux-gnueabi -O2 --arm-record=aapcs -S %s -o -
// RUN: %{cc} -march=armv7-a | FileCheck %s --check-prefix=RETURNS
// RUN: %{cc} -march=armv4t | FileCheck %s --check-prefix=EXACT --implicit-check-not=popeq
// RUN: %{cc} -march=armv4t --frames=off -fno-omit-frame-pointer | FileCheck %s --check-prefix=STOCK

// RETURNS: popeq {r11, pc}
// STOCK:   popeq {r11, lr}
// EXACT:      pop {r11, lr}
// EXACT-NEXT: .cfi_def_cfa sp, 0

int callee(int);

void function(int a) {
  if (callee(a))
    for (;;)
      callee(1);
}
