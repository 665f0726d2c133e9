; With r0 to r3 all live, a Thumb-1 epilogue moves lr and r11 through r0, and the
; tables follow them.
;
; RUN: %{llc} -mtriple=thumbv8m.base-none-eabi -fpchain-arm-record=r7 < %s | FileCheck %s
; RUN: %{llc} -mtriple=thumbv4t-none-eabi -fpchain-arm-record=r7 < %s | FileCheck %s
; RUN: %{llc} -mtriple=thumbv8m.base-none-eabi < %s | FileCheck %s --check-prefixes=CHECK,R11
; RUN: %{llc} -mtriple=thumbv4t-none-eabi < %s | FileCheck %s --check-prefixes=CHECK,R11

; CHECK-LABEL: four_results:
; CHECK:       bl source
; R11:         ldr r0, [sp]
; R11-NEXT:    mov r11, r0
; CHECK:       .cfi_register lr, r0
; CHECK:       mov lr, r0
; CHECK-NEXT:  .cfi_restore lr
define <4 x i32> @four_results(i32, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %all = call <4 x i32> @source(ptr %list)
  ret <4 x i32> %all
}

declare <4 x i32> @source(ptr)
