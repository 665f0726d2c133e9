; Where each mode puts records.
;
; DEFINE: %{arm-llc} = %{llc} -mtriple=armv7-linux-gnueabihf < %s
; RUN: %{arm-llc} | FileCheck %s --check-prefixes=CHECK,ALL,RECORD
; RUN: %{arm-llc} -fpchain-frames=calls | FileCheck %s --check-prefixes=CHECK,CALLS,RECORD
; RUN: %{arm-llc} -fpchain-frames=reserve | FileCheck %s --check-prefixes=CHECK,RESERVE
; RUN: %{arm-llc} -fpchain-frames=off > %t.off
; RUN: llc -mtriple=armv7-linux-gnueabihf < %s | diff - %t.off

; CHECK-LABEL: fast_path:
; ALL:         add r11, sp
; CHECK:       cmp r0,
; CALLS:       add r11, sp
; RESERVE-NOT: r11, sp
; CHECK:       bl callee
define i32 @fast_path(i32 %a) {
  %quick = icmp eq i32 %a, 0
  br i1 %quick, label %done, label %slow
slow:
  %r = call i32 @callee(i32 %a)
  br label %done
done:
  ret i32 0
}

; CHECK-LABEL: dynamic:
; CHECK:       push {{.*}}r11, r12, lr}
; CHECK:       add r11, sp
define void @dynamic(i32 %size) {
  %bytes = alloca i8, i32 %size
  store volatile i8 0, ptr %bytes
  ret void
}

; r12 holds the target, so the pop must reload that.
; CHECK-LABEL: indirect_tail_call:
; RECORD:      str r12, [r11, #-8]
; RECORD-NEXT: pop {{.*}}r11, r12, lr}
; RECORD-NEXT: .cfi_def_cfa_register sp
; RECORD-NEXT: .cfi_restore lr
; RECORD-NEXT: .cfi_restore r11
; CHECK:       bx r12
define void @indirect_tail_call(ptr %target) {
  %r = call i32 @callee(i32 0)
  tail call void %target(i32 1, i32 2, i32 3, i32 4)
  ret void
}

declare i32 @callee(i32)
