; RUN: split-file %s %t
; RUN: %{llc} -mtriple=x86_64-linux-gnu -fpchain-frames=calls %t/reads.ll -o - | FileCheck %s
; RUN: not %{llc} -mtriple=x86_64-linux-gnu %t/funclet.ll -o /dev/null 2>&1 | FileCheck %s --check-prefix=FUNCLET

; A leaf that reads the frame register by name needs a record.
; CHECK: pushq %rbp
; FUNCLET: fpchain: function 'cleans' has funclets

;--- reads.ll
define i64 @reads() {
  %fp = call i64 @llvm.read_register.i64(metadata !0)
  ret i64 %fp
}
!0 = !{!"rbp"}

;--- funclet.ll
declare void @work()
declare i32 @__CxxFrameHandler3(...)

define void @cleans() personality ptr @__CxxFrameHandler3 {
  invoke void @work() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
