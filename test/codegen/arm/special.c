// Functions whose prologues save more than usual.
//
// DEFINE: %{cc} = fpchain-cc -O2 -mllvm -verify-machineinstrs -S %s -o -
// DEFINE: %{soft} = --target=armv7a-none-eabi -mfloat-abi=soft -DHANDLER
// RUN: %{cc} %{soft} | FileCheck %s --check-prefix=AAPCS
// RUN: %{cc} %{soft} --arm-record=apcs | FileCheck %s --check-prefix=APCS
// RUN: %{cc} %{soft} --arm-record=r7 | FileCheck %s --check-prefix=R7
// RUN: %{cc} %{soft} --arm-record=r7 -mthumb | FileCheck %s --check-prefix=R7
// RUN: %{cc} %{arm} -DEVERY_REGISTER | FileCheck %s --check-prefix=EVERY
// RUN: %{cc} %{thumb} -pg -meabi gnu | FileCheck %s --check-prefix=MCOUNT
// RUN: %{cc} %{arm} -fsplit-stack | FileCheck %s --check-prefix=SPLIT
// RUN: %{cc} --target=thumbv8.1m.main-none-eabi -mbranch-protection=pac-ret+bti \
// RUN:   | FileCheck %s --check-prefix=PAC

void callee(void);

// An interrupt handler saves r12, which would come between r11 and lr.
// AAPCS: push {r0, r1, r2, r3, r4, r11, lr}
// AAPCS: add r11, sp, #20
// AAPCS: .save {r12}
// APCS:  push {r0, r1, r2, r3, {{.*}}r11, r12, lr}
// R7:    push {r0, r1, r2, r3, {{.*}}r7, lr}
// R7:    add r7, sp
//
// EVERY: push {r4, r5, r6, r7, r8, r9, r10, r11, r12, lr}
//
// MCOUNT: add.w r11, sp
// MCOUNT: bl __gnu_mcount_nc
//
// SPLIT: bl __morestack
// SPLIT: add r11, sp
//
// PAC: pacbti r12, lr, sp
// PAC: push.w {r11, lr}
// PAC: mov r11, sp
// PAC: aut r12, lr, sp
#ifdef HANDLER
__attribute__((interrupt("IRQ")))
#endif
void function(void) {
#ifdef EVERY_REGISTER
  __builtin_unwind_init();
#endif
  callee();
  __asm__ volatile("" ::: "r4");
}
