; A ghccc function saves no registers, but its record still sinks to its calls.
; RUN: %{llc} -mtriple=x86_64-linux-gnu -fpchain-frames=calls %s -o - | FileCheck %s

declare void @collect(ptr)
declare ghccc void @next(i64)

; CHECK-LABEL: step:
; CHECK-NOT:  %rbp
; CHECK:      jne next
; CHECK:      movq %rsp, %rbp
; CHECK:      callq collect
; CHECK:      leave
; CHECK:      jmp next
define ghccc void @step(i64 %a) {
  %room = alloca [4 x i64]
  %full = icmp eq i64 %a, 0
  br i1 %full, label %slow, label %done, !prof !0
slow:
  call void @collect(ptr %room)
  br label %done
done:
  musttail call ghccc void @next(i64 %a)
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 100}
