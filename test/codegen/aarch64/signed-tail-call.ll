; A leaf makes room for its callee's arguments, and has no epilogue. Its return
; address is still checked against sp as it was on entry.
; RUN: %{llc} -mtriple=aarch64-linux-gnu -fpchain-frames=reserve %s -o - | FileCheck %s

declare tailcc void @wide([8 x i64], i64)

; CHECK-LABEL: narrow:
; CHECK:       add x16, sp, #16
; CHECK:       b wide
define tailcc void @narrow() "sign-return-address"="all" {
  musttail call tailcc void @wide([8 x i64] zeroinitializer, i64 1)
  ret void
}
