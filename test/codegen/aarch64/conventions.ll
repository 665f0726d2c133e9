; RUN: split-file %s %t
; RUN: %{llc} -mtriple=aarch64-linux-gnu %t/good.ll -o - | FileCheck %s --check-prefixes=CHECK,ELF
; RUN: %{llc} -mtriple=aarch64-linux-gnu -O0 %t/good.ll -o - | FileCheck %s --check-prefixes=CHECK,ELF
; RUN: %{llc} -mtriple=arm64-apple-ios %t/good.ll -o - | FileCheck %s
; RUN: not %{llc} -mtriple=aarch64-linux-gnu %t/bad.ll -o /dev/null 2>&1 | FileCheck %s --check-prefix=BAD

;--- good.ll
declare ghccc void @next(i64, i64)
declare preserve_nonecc void @wreck(ptr, ptr)
declare tailcc void @pops([8 x i64], i64)
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: direct:
; CHECK:       mov x29, sp
; CHECK:       mov x20, x19
; CHECK:       ldp x29, x30, [sp], #16
; CHECK:       b {{_?}}next
define ghccc void @direct(i64 %a) {
  tail call ghccc void @next(i64 1, i64 %a)
  ret void
}

; CHECK-LABEL: indirect:
; CHECK:       mov x17, x20
; CHECK:       br x17
define ghccc void @indirect(i64 %a, ptr %callee) "branch-target-enforcement" {
  tail call ghccc void %callee(i64 %a)
  ret void
}

; CHECK-LABEL: guarded:
; CHECK:       add x29, sp
; CHECK:       bl {{_?}}next
define i32 @guarded() personality ptr @__gxx_personality_v0 {
  invoke ghccc void @next(i64 1, i64 2) to label %done unwind label %pad
done:
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

; CHECK-LABEL: async:
; CHECK-NOT:   0x1000000000000000
; CHECK:       str x22, [sp, #8]
; CHECK:       add x29, sp, #16
; CHECK-NOT:   0xefffffffffffffff
; CHECK:       ret
define swifttailcc void @async(ptr swiftasync %context) {
  ret void
}

; CHECK-LABEL: base_pointer:
; CHECK:       mov x19, sp
; CHECK:       bl {{_?}}wreck
; CHECK:       sub x19, x29, #
; CHECK:       and x19, x19, #0xffffffffffffffc0
define void @base_pointer(i64 %size) {
  %variable = alloca i8, i64 %size
  %fixed = alloca i64, align 64
  call preserve_nonecc void @wreck(ptr %variable, ptr %fixed)
  store volatile i64 1, ptr %fixed
  ret void
}

; The callee pops 16 bytes, so nothing may be kept at [sp, #8].
; CHECK-LABEL: popped:
; CHECK-NOT:   [sp, #8]
; CHECK:       sub sp, sp, #16
define i64 @popped(i64 %a, i64 %b) {
  call tailcc void @pops([8 x i64] zeroinitializer, i64 1)
  %sum = add i64 %a, %b
  ret i64 %sum
}

; Nothing is reloaded from sp until it is back in place.
; CHECK-LABEL: reloads:
; CHECK:       bl {{_?}}pops
; CHECK-NEXT:  sub sp, sp, #16
define i64 @reloads(i64 %a) {
  %aligned = alloca i64, align 64
  store volatile i64 %a, ptr %aligned
  call tailcc void @pops([8 x i64] zeroinitializer, i64 1)
  ret i64 %a
}

; CHECK-LABEL: saves_everything:
; CHECK-DAG:   stp q{{[0-9]+}}, q{{[0-9]+}}, [sp, #5{{[0-9][0-9]}}]
; CHECK-DAG:   stp x29, x30, [sp, #{{[12]?[0-9][0-9]}}]
; CHECK:       add x29, sp
define preserve_allcc void @saves_everything() {
  call preserve_nonecc void @wreck(ptr null, ptr null)
  ret void
}

; CHECK-LABEL: realigns:
; CHECK:       st{{[rp]}} {{.*}}x9, [sp
; CHECK:       sub x9, sp
define preserve_mostcc void @realigns() {
  %aligned = alloca i32, align 64
  store volatile i32 1, ptr %aligned
  ret void
}

; CHECK-LABEL: jumps:
; CHECK:       br x17
define preserve_mostcc void @jumps(ptr %target) {
  tail call preserve_mostcc void %target()
  ret void
}

; ELF: .section .fpchain.symbols
; ELF: .ascii "next"
; ELF: .ascii "direct"
; ELF-NOT: "async"

;--- bad.ll
; BAD: function 'both' needs x19 to address a frame of variable size
define ghccc void @both(i64 %size) {
  %variable = alloca i8, i64 %size
  %fixed = alloca i64, align 64
  store volatile ptr %variable, ptr %fixed
  ret void
}
