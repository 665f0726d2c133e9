; LLVM may fold the allocation into a store of tags, whose constant counts
; granules of 16 bytes. The final check follows sp through it.
; RUN: %{llc} -mattr=+mte %s -o - | FileCheck %s
; RUN: fpchain-cc %{a64} -O2 -march=armv8.5-a+memtag -Wno-override-module %s -o %t
; RUN: %{run-a64} %t
target triple = "aarch64-linux-gnu"

; CHECK-LABEL: one_granule:
; CHECK: stg sp, [sp, #-16]!
define void @one_granule() #0 {
  %cell = alloca [16 x i8], align 16
  call void @llvm.aarch64.settag(ptr %cell, i64 16)
  ret void
}

; CHECK-LABEL: two_granules:
; CHECK: stz2g sp, [sp, #-32]!
define void @two_granules() #0 {
  %cells = alloca [32 x i8], align 16
  call void @llvm.aarch64.settag.zero(ptr %cells, i64 32)
  ret void
}

; CHECK-LABEL: with_data:
; CHECK: stgp x0, x1, [sp, #-32]!
define i64 @with_data(i64 %first, i64 %second) #0 {
  %cells = alloca [32 x i8], align 16
  %upper = getelementptr i8, ptr %cells, i64 16
  call void @llvm.aarch64.stgp(ptr %cells, i64 %first, i64 %second)
  call void @llvm.aarch64.stgp(ptr %upper, i64 %second, i64 %first)
  %stored = load volatile i64, ptr %upper
  ret i64 %stored
}

define i32 @main() #0 {
  call void @one_granule()
  call void @two_granules()
  %stored = call i64 @with_data(i64 3, i64 4)
  %wrong = icmp ne i64 %stored, 4
  %status = zext i1 %wrong to i32
  ret i32 %status
}

attributes #0 = { noinline "fpchain-frames"="all" }
