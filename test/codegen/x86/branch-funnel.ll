; A branch funnel's jumps get no epilogue, so it has no record in any mode.
;
; RUN: %{llc} -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s
; RUN: %{llc} -mtriple=x86_64-linux-gnu -O0 %s -o - | FileCheck %s

@tables = internal constant [3 x i64] zeroinitializer
declare void @first()
declare void @second()
declare void @third()

; CHECK-LABEL: funnel:
; CHECK-NOT:   %rbp
; CHECK:       jmp first
; CHECK-NOT:   %rbp
; CHECK:       .cfi_endproc
define void @funnel(ptr nest %table, ...) "frame-pointer"="all" {
  musttail call void (...) @llvm.icall.branch.funnel(ptr nest %table,
      ptr @tables, ptr @first,
      ptr getelementptr (i8, ptr @tables, i64 8), ptr @second,
      ptr getelementptr (i8, ptr @tables, i64 16), ptr @third, ...)
  ret void
}
