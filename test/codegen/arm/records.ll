; The instructions and tables of each layout, in each instruction set.
;
; RUN: %{llc} -mtriple=armv7-linux-gnueabihf < %s | FileCheck %s --check-prefixes=CHECK,APCS
; RUN: %{llc} -mtriple=thumbv7-linux-gnueabihf < %s | FileCheck %s --check-prefixes=CHECK,APCS
; RUN: %{llc} -mtriple=thumbv7-linux-gnueabihf -fpchain-arm-record=aapcs < %s | FileCheck %s --check-prefixes=CHECK,AAPCS
; RUN: %{llc} -mtriple=thumbv7m-none-eabi < %s | FileCheck %s --check-prefixes=CHECK,AAPCS
; RUN: %{llc} -mtriple=armv7-linux-gnueabihf -fpchain-arm-record=r7 < %s | FileCheck %s --check-prefixes=CHECK,R7
; RUN: %{llc} -mtriple=thumbv7-linux-gnueabihf -mattr=+aapcs-frame-chain -fpchain-arm-record=r7 < %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,R7
; RUN: %{llc} -mtriple=thumbv6m-none-eabi < %s | FileCheck %s --check-prefixes=CHECK,THUMB1
; RUN: %{llc} -mtriple=armv7-apple-ios < %s | FileCheck %s --check-prefix=APPLE --implicit-check-not=.cfi
; RUN: %{llc} -mtriple=thumbv7k-apple-watchos < %s | FileCheck %s --check-prefix=APPLE --implicit-check-not=same_value

; CHECK: .cfi_sections .eh_frame{{$}}

; CHECK-LABEL: leaf:
; APCS:      .save {r11, r12, lr}
; APCS-NEXT: push{{(.w)?}} {r11, r12, lr}
; APCS-NEXT: .cfi_def_cfa_offset 12
; APCS-NEXT: .cfi_offset lr, -4
; APCS-NEXT: .cfi_offset r11, -12
; APCS-NEXT: .setfp r11, sp, #12
; APCS-NEXT: add{{(.w)?}} r11, sp, #12
; APCS-NEXT: .cfi_def_cfa r11, 0
; APCS-NEXT: ldr r0, [r0]
; APCS-NEXT: pop{{(.w)?}} {r11, r12, pc}
;
; AAPCS:     push.w {r11, lr}
; AAPCS:     mov r11, sp
; AAPCS:     pop.w {r11, pc}
;
; R7:        .save {r7, lr}
; R7-NEXT:   push {r7, lr}
; R7:        .setfp r7, sp
; R7-NEXT:   mov r7, sp
; R7-NEXT:   .cfi_def_cfa_register r7
; R7:        pop {r7, pc}
;
; r11 leaves the record before sp passes it.
; THUMB1:      mov r11, sp
; THUMB1:      ldr [[SCRATCH:r[1-3]]], [sp]
; THUMB1-NEXT: mov r11, [[SCRATCH]]
; THUMB1-NEXT: .cfi_def_cfa_register sp
; THUMB1-NEXT: pop {[[SCRATCH]]}
;
; APPLE-LABEL: _leaf:
; APPLE:       push {r7, lr}
; APPLE:       mov r7, sp
define i32 @leaf(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

; High registers are saved below an r7 record, not within it.
; CHECK-LABEL: saves:
; APCS:  push{{(.w)?}} {r4, {{r7, r8|r8, r9}}, r11, r12, lr}
; APCS:  add{{(.w)?}} r11, sp, #24
; R7:    push {r4, r7, lr}
; R7:    .setfp r7, sp, #4
; R7:    .save {r8}
; R7:    pop {r4, r7, pc}
; APPLE-LABEL: _saves:
; APPLE: push {r4, r7, lr}
; APPLE: add r7, sp, #4
define void @saves() {
  call void asm sideeffect "", "~{r4},~{r8}"()
  ret void
}

; CHECK-LABEL: fifth_argument:
; APCS:  ldr{{(.w)?}} r0, [r11]
; AAPCS: ldr.w r0, [r11, #8]
; R7:    ldr r0, [r7, #8]
define i32 @fifth_argument([4 x i32] %first, i32 %fifth) {
  ret i32 %fifth
}

; CHECK-LABEL: callers_return_address:
; APCS:      ldr r0, [r11, #-12]
; APCS-NEXT: ldr r0, [r0, #-4]
; R7:        ldr r0, [r7]
; R7-NEXT:   ldr r0, [r0, #4]
define ptr @callers_return_address() {
  %address = call ptr @llvm.returnaddress(i32 1)
  ret ptr %address
}
