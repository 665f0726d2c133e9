; LLVM would fold the allocation into the store of the first argument, and so
; leave the local below sp, where a signal overwrites it.
; RUN: %{llc} -fpchain-frames=all %s -o - | FileCheck %s

; CHECK:      sub sp, sp, #
; CHECK:      stur {{w[0-9]+}}, [x29, #-4]
; CHECK:      bl many
target triple = "aarch64-linux-gnu"

declare void @many([8 x double], double)

define i32 @local_then_argument(i32 %value, double %last) {
  %local = alloca i32
  store volatile i32 %value, ptr %local
  call void @many([8 x double] zeroinitializer, double %last)
  %again = load volatile i32, ptr %local
  ret i32 %again
}
