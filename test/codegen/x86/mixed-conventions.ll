; LTO must not join a changed convention to an unchanged one.
;
; RUN: not %{llc} -mtriple=x86_64-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: error: {{.*}} function 'caller' calls 'stock' in a calling convention that fpchain changes

define ghccc void @stock(i64 %a, i64 %b) "fpchain-frames"="off" "fpchain-unit"="off" {
  ret void
}

define void @caller() {
  call ghccc void @stock(i64 1, i64 2)
  ret void
}
