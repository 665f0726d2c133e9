; mcount reads its caller's record. A name that only ends like it does not.
;
; RUN: %{llc} -mtriple=x86_64-linux-gnu -fpchain-frames=reserve -pass-remarks=fpchain %s -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=mcount

declare void @itemcount()
declare void @"\01_mcount"()

define void @counts() {
  call void @itemcount()
  ret void
}

; CHECK: profiled: compiled in mode 'calls', because mcount reads its record
define void @profiled() {
  call void @"\01_mcount"()
  ret void
}
