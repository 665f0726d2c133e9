; A tail call that needs more stack arguments than the function received.
;
; RUN: %{llc} -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s
; RUN: %{llc} -mtriple=x86_64-linux-gnu -fpchain-frames=reserve %s -o - | FileCheck %s

declare tailcc void @wide(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
declare void @plain()

; CHECK-LABEL: grows:
; CHECK:      subq $24, %rsp
; CHECK-NEXT: .cfi_def_cfa %rsp, 32
; CHECK-NEXT: pushq 24(%rsp)
; CHECK-NEXT: .cfi_def_cfa %rsp, 40
; CHECK-NEXT: .cfi_offset %rip, -40
; CHECK-NEXT: pushq %rbp
; CHECK:      movq %rsp, %rbp
; CHECK:      movq $10, 40(%rbp)
; CHECK:      .cfi_offset %rip, -8
; CHECK-NEXT: jmp wide
define tailcc void @grows() {
  tail call tailcc void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
  ret void
}

; musttail stores its arguments too, and stays the only tail call when the user
; turns them off.
; CHECK-LABEL: must:
; CHECK-DAG: movq $10, 40(%rbp)
; CHECK-DAG: jmp wide
; CHECK-DAG: callq wide
define tailcc void @must(i1 %which) "disable-tail-calls"="true" {
  br i1 %which, label %forced, label %optional
forced:
  musttail call tailcc void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
  ret void
optional:
  tail call tailcc void @wide(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}

; Even under `reserve`, since the callee may leave no trace of this stack pointer.
; CHECK-LABEL: enters:
; CHECK: movq %rsp, %rbp
define void @enters() {
  call tailcc void @grows()
  call void @plain()
  ret void
}

; The unwinder is not told to pop the arguments; the pad reloads rsp instead.
; CHECK-LABEL: catches:
; CHECK-NOT:   .cfi_escape 0x2e
; CHECK:       callq wide
; CHECK:       # %pad
; CHECK:       movq %{{r[a-z0-9]+}}, %rsp
declare i32 @personality(...)
define void @catches() personality ptr @personality {
  invoke tailcc void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
      to label %done unwind label %pad
pad:
  %caught = landingpad {ptr, i32} catch ptr null
  call void @plain()
  br label %done
done:
  ret void
}
