; The register maps of docs/conventions.md.
;
; RUN: %{llc} -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,X64
; RUN: %{llc} -mtriple=i686-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,X86
; RUN: %{llc} -mtriple=x86_64-linux-gnu %s -filetype=obj -o %t.o -pass-remarks=fpchain 2>&1 | FileCheck %s --check-prefix=REMARK
; RUN: llvm-readelf -p .fpchain.symbols %t.o | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=plain
; RUN: llvm-nm %t.o | not grep fpchain.invoke
; SYMBOLS-DAG: ghc_second
; SYMBOLS-DAG: ghc_external
; SYMBOLS-DAG: hipe_pair
; SYMBOLS-DAG: scorched

@sink = dso_local global ptr null
declare ghccc void @ghc_external(ptr, ptr)
declare void @scorched() "no_callee_saved_registers"
declare void @plain(ptr)
declare i32 @personality(...)

; REMARK: ghc_second: a value that its calling convention passes in {{[er]}}bp travels in another register
; CHECK-LABEL: ghc_second:
; X64: movq %rax, sink
; X86: movl %edx, sink
define ghccc void @ghc_second(ptr %first, ptr %second) {
  store ptr %second, ptr @sink
  ret void
}

; The frame address is still read from the frame register.
; CHECK-LABEL: pass_frame:
; X64:      movq %rbp, %rax
; X86:      movl %ebp, %edx
; CHECK-NOT: push{{.}} %{{.}}bp
; CHECK:    ghc_external
define void @pass_frame() {
  %frame = call ptr @llvm.frameaddress(i32 0)
  call ghccc void @ghc_external(ptr null, ptr %frame)
  ret void
}

; CHECK-LABEL: hipe_pair:
; X64: incq %r12
; X86: incl %edi
define cc11 {ptr, ptr} @hipe_pair(ptr %heap, ptr %process) {
  %next = getelementptr i8, ptr %process, i32 1
  %half = insertvalue {ptr, ptr} poison, ptr %heap, 0
  %both = insertvalue {ptr, ptr} %half, ptr %next, 1
  ret {ptr, ptr} %both
}

; CHECK-LABEL: hipe_caller:
; X64:   cmpq 120(%r12),
; X86:   cmpl 120(%edi),
; CHECK: hipe_pair
; X64:   movq %r12, sink
; X86:   movl %edi, sink
; CHECK: inc_stack_0
; X64:   cmpq 120(%r12),
; X86:   cmpl 120(%edi),
define cc11 void @hipe_caller(ptr %heap, ptr %process) {
  %big = alloca [100 x i64]
  %both = call cc11 {ptr, ptr} @hipe_pair(ptr %big, ptr %process)
  %next = extractvalue {ptr, ptr} %both, 1
  store ptr %next, ptr @sink
  ret void
}

; REMARK: invokes: {{[er]}}bp survives calls whose convention would destroy it
; CHECK-LABEL: invokes:
; CHECK:      [[BEGIN:.Ltmp[0-9]+]]:
; CHECK-NOT:  call
; CHECK:      call{{.}} ghc_external
; CHECK-NEXT: .Ltmp
; CHECK:      call{{.}} scorched
; CHECK:      .uleb128 [[BEGIN]]-.Lfunc_begin
define i32 @invokes(ptr %p) personality ptr @personality {
  invoke ghccc void @ghc_external(ptr %p, ptr %p) to label %next unwind label %pad
next:
  invoke void @scorched() to label %done unwind label %pad
done:
  call void @plain(ptr %p)
  ret i32 0
pad:
  %which = phi i32 [1, %0], [2, %next]
  %caught = landingpad {ptr, i32} catch ptr null
  ret i32 %which
}

; Its callers expect the register to survive, so it cannot opt out altogether.
; CHECK-LABEL: ghc_opts_out:
; X64: movq %rax, sink
; X86: movl %edx, sink
define ghccc void @ghc_opts_out(ptr %first, ptr %second) "fpchain-frames"="off" {
  store ptr %second, ptr @sink
  ret void
}

!hipe.literals = !{!0, !1, !2}
!0 = !{!"P_NSP_LIMIT", i32 120}
!1 = !{!"X86_LEAF_WORDS", i32 24}
!2 = !{!"AMD64_LEAF_WORDS", i32 24}
