; On i386, ghccc's first argument and the PLT both want ebx.
;
; DEFINE: %{pic} = %{llc} -mtriple=i686-linux-gnu -relocation-model=pic
; RUN: %{pic} %s -o - | FileCheck %s
; RUN: sed s/dso_local// %s | %{pic} -o - | FileCheck %s --check-prefix=GOT
; GOT: movl callee@GOT(%{{e..}}), [[TARGET:%e..]]
; GOT: movl $5, %ebx
; GOT: calll *[[TARGET]]

declare dso_local ghccc void @callee(i32, i32)

; CHECK-LABEL: caller:
; CHECK:      movl $5, %ebx
; CHECK-NEXT: movl $6, %edx
; CHECK-NEXT: calll callee
define void @caller() {
  call ghccc void @callee(i32 5, i32 6)
  ret void
}
