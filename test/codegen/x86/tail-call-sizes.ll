; LLVM 22 would push 40 bytes for the first function, which would pop 24.
;
; RUN: not %{llc} -mtriple=x86_64-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=error:
; CHECK: error: {{.*}} function 'word_last' has stack arguments whose size

define tailcc void @word_last([8 x double], [6 x i64], <2 x i64> %vector, i64 %word) {
  ret void
}

define tailcc void @vector_last([8 x double], [6 x i64], i64 %word, <2 x i64> %vector) {
  ret void
}
