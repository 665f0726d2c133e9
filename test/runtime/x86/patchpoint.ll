; anyregcc may put an argument in any register but the frame register.
;
; RUN: fpchain-cc %{oracle-x64} -O2 -Wno-override-module -fno-pie -no-pie -Wl,-z,now %s -o %t
; RUN: %{oracle} plain=linked -- %t
; RUN: llvm-readobj --stackmap %t | FileCheck %s --implicit-check-not='Register R#6,'
; CHECK: 14 locations

define i32 @main() {
  call anyregcc void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 15, ptr null, i32 13, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11, i64 12, i64 13, i64 14)
  ret i32 0
}
