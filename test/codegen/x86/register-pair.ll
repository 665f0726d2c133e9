; LLVM continues a 64-bit input in edi with ebp, which the statement does not
; name, and so it is the verifier that refuses it.
;
; RUN: not llc -load=%{plugin} -mtriple=i686-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s

; CHECK: error: {{.*}} 'pair' breaks the frame chain: the frame register is overwritten
define void @pair() {
  call void asm sideeffect "", "{edi}"(i64 4294967297)
  ret void
}
