; Where each mode puts a record.
;
; DEFINE: %{x86} = %{llc} -mtriple=x86_64-linux-gnu %s -o -
; RUN: %{x86} | FileCheck %s --check-prefixes=CHECK,ALL,CALLS
; RUN: %{x86} -O0 | FileCheck %s --check-prefixes=CHECK,ALL,CALLS
; RUN: %{x86} -enable-ipra -frame-pointer=none | FileCheck %s --check-prefixes=CHECK,ALL,CALLS
; RUN: %{x86} -fpchain-frames=calls | FileCheck %s --check-prefixes=CHECK,CALLS,LEAFLESS,WRAPPED
; RUN: %{x86} -fpchain-frames=reserve | FileCheck %s --check-prefixes=CHECK,RESERVE,LEAFLESS
; RUN: %{x86} -fpchain-frames=off > %t.off
; RUN: llc -mtriple=x86_64-linux-gnu %s -o - | diff - %t.off

declare void @use(ptr)

; CHECK-LABEL: leaf:
; ALL:         movq %rsp, %rbp
; LEAFLESS-NOT: bp
; CHECK:       retq
define i64 @leaf(ptr %p) nounwind {
  call void asm sideeffect "", "r,r,r,r,r,r,r,r,r,r,r,r,r,r"(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11, i64 12, i64 13, i64 14)
  ret i64 0
}

; CHECK-LABEL: early_exit:
; ALL-NOT:     {{j[a-z]+}} .LBB
; WRAPPED:     {{j[a-z]+}} .LBB
; CALLS:       movq %rsp, %rbp
; RESERVE-NOT: bp
; CHECK:       callq use
define void @early_exit(ptr %p) nounwind {
  %null = icmp eq ptr %p, null
  br i1 %null, label %done, label %slow
slow:
  call void @use(ptr %p)
  br label %done
done:
  ret void
}

; CHECK-LABEL: sibling:
; ALL:         movq %rsp, %rbp
; CHECK:       jmp use
define void @sibling(ptr %p) nounwind {
  tail call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: dynamic:
; CHECK:       .cfi_startproc
; CHECK:       movq %rsp, %rbp
define void @dynamic(i64 %n) nounwind {
  %p = alloca i8, i64 %n
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: counted:
; CHECK:       movq %rsp, %rbp
; CHECK:       callq mcount
declare void @mcount()
define void @counted() nounwind {
  call void @mcount()
  ret void
}
