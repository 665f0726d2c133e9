; On i386, ghccc's first argument and the PLT both want ebx.
;
; DEFINE: %{pic} = %{llc} -mtriple=i686-linux-gnu -relocation-model=pic
; RUN: %{pic} %s -o - | FileCheck %s
; RUN: sed s/dso_local// %s | not %{pic} -o /dev/null 2>&1 | FileCheck %s --check-prefix=PLT
; PLT: error: {{.*}} function 'caller' makes a ghccc call through the PLT

declare dso_local ghccc void @callee(i32, i32)

; CHECK-LABEL: caller:
; CHECK:      movl $5, %ebx
; CHECK-NEXT: movl $6, %edx
; CHECK-NEXT: calll callee
define void @caller() {
  call ghccc void @callee(i32 5, i32 6)
  ret void
}
