; RUN: %{llc} -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --implicit-check-not=OUTLINED
; RUN: llc -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --check-prefix=STOCK
; STOCK: OUTLINED_FUNCTION

; No rule points below sp.
; CHECK-LABEL: pops_arguments:
; CHECK:       ldp x29, x30, [sp], #16
; CHECK-DAG:   .cfi_restore w30
; CHECK-DAG:   .cfi_restore w29
; CHECK:       add sp, sp, #16
define tailcc void @pops_arguments([8 x i64], i64) {
  ret void
}

; CHECK-LABEL: hardened:
; CHECK:       {{paciasp|hint #25}}
; CHECK:       .cfi_negate_ra_state
; CHECK:       stp x29, x30, [sp, #-16]!
; CHECK:       mov x29, sp
; CHECK:       ldp x29, x30, [sp], #16
; CHECK-DAG:   .cfi_restore w30
; CHECK-DAG:   .cfi_restore w29
; CHECK:       {{autiasp|hint #29}}
define void @hardened() "sign-return-address"="non-leaf" "branch-target-enforcement" {
  ret void
}

; The signature was made with the stack pointer at entry.
; CHECK-LABEL: signed_and_pops:
; CHECK:       add sp, sp, #16
; CHECK-DAG:   sub x16, sp, #16
; CHECK-DAG:   mov x17, x30
; CHECK:       {{autib1716|hint #14}}
; CHECK-NEXT:  mov x30, x17
; CHECK-NEXT:  .cfi_negate_ra_state
; CHECK:       ret
define tailcc void @signed_and_pops([8 x i64], i64) "sign-return-address"="non-leaf"
    "sign-return-address-key"="b_key" {
  ret void
}

; minsize keeps the epilogue's directives. A fragment's record would cost more
; than these two share.
; CHECK-LABEL: small:
; CHECK:       stp x29, x30, [sp, #-16]!
; CHECK-NEXT:  .cfi_def_cfa_offset 16
; CHECK:       ldp x29, x30, [sp], #16
; CHECK:       .cfi_def_cfa_offset 0
define void @small(ptr %p) minsize {
  store volatile i32 3, ptr %p
  store volatile i32 5, ptr %p
  store volatile i32 7, ptr %p
  ret void
}

define void @same(ptr %p) minsize {
  store volatile i32 3, ptr %p
  store volatile i32 5, ptr %p
  store volatile i32 7, ptr %p
  ret void
}
