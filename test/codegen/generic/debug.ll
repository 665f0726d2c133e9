; With assertions, the plugin prints what its passes find.
;
; REQUIRES: asserts
; RUN: %{llc} -mtriple=x86_64-linux-gnu -fpchain-debug %s -o /dev/null 2>&1 | FileCheck %s

; CHECK:      Frame states of f:
; CHECK-NEXT: sp=-8 record=caller's {{.*}}PUSH64r
; CHECK:      sp=-16 record=own {{.*}}POP64r
define void @f() {
  ret void
}
