; Conventions and intrinsics that only x86-64 has.
;
; RUN: %{llc} -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s --implicit-check-not=btsq --implicit-check-not=btrq

declare ghccc void @ghc(i64, i64)
declare intel_ocl_bicc void @kernel()
declare void @plain()

; CHECK-LABEL: async:
; CHECK:      pushq %r14
; CHECK-NEXT: .cfi_def_cfa %rsp, 24
; CHECK-NEXT: leaq 8(%rsp), %rbp
; CHECK-NOT:  subq
; CHECK:      .cfi_def_cfa %rbp, 16
define swifttailcc void @async(ptr swiftasync %context) {
  call void @plain()
  ret void
}

; CHECK-LABEL: async_with_alloca:
; CHECK:      leaq -16(%rbp), %rsp
; CHECK-NEXT: addq $16, %rsp
; CHECK-NEXT: popq %rbp
declare swifttailcc void @async_wide(ptr swiftasync, [12 x i64])
define swifttailcc void @async_with_alloca(ptr swiftasync %context, i64 %size) {
  %bytes = alloca i8, i64 %size
  store volatile i8 0, ptr %bytes
  musttail call swifttailcc void @async_wide(ptr swiftasync %context, [12 x i64] zeroinitializer)
  ret void
}

; CHECK-LABEL: statepoint:
; CHECK:     movl $7, %eax
; CHECK-NOT: %rbp
; CHECK:     callq ghc
define void @statepoint() gc "statepoint-example" {
  call ghccc token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i64, i64)) @ghc, i32 2, i32 0, i64 6, i64 7, i32 0, i32 0)
  ret void
}

; CHECK-LABEL: opencl:
; CHECK:     movq %rsp, %rbp
; CHECK-NOT: pushq %rbp
; CHECK:     callq kernel
define void @opencl() "target-features"="+avx512f" {
  call intel_ocl_bicc void @kernel()
  ret void
}

; CHECK-LABEL: fault:
; CHECK:      pushq 8(%rsp)
; CHECK-NEXT: pushq %rbp
; CHECK:      iretq
define x86_intrcc void @fault(ptr byval([5 x i64]) %frame, i64 %code) {
  store volatile i64 %code, ptr null
  ret void
}

; The addresses are taken between pushes, in a frame that only the saved vector
; registers realign.
; CHECK-LABEL: saves_vectors:
; CHECK:      movq $5, [[#LOCAL:]](%rsp)
; CHECK-NEXT: subq $8, %rsp
; CHECK-NEXT: leaq [[#LOCAL+8]](%rsp),
declare void @many(i64, i64, i64, i64, i64, i64, ptr, i64, i64)
define preserve_allcc void @saves_vectors() "target-features"="+avx" {
  %local = alloca i64
  store volatile i64 5, ptr %local
  call void @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, ptr %local, i64 8, i64 9)
  ret void
}
