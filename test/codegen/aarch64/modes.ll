; Which functions and paths have a record in each mode.
;
; RUN: %{llc} -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,ALL,LINKS
; RUN: %{llc} -mtriple=arm64-apple-macosx %s -o - | FileCheck %s --check-prefixes=CHECK,ALL,LINKS
; RUN: %{llc} -mtriple=aarch64-linux-gnu -fpchain-frames=calls %s -o - \
; RUN:   | FileCheck %s --check-prefixes=CHECK,LAZY,LINKS
; RUN: %{llc} -mtriple=aarch64-linux-gnu -fpchain-frames=reserve %s -o - \
; RUN:   | FileCheck %s --check-prefixes=CHECK,LAZY,RESERVE
; RUN: not %{llc} -mtriple=aarch64-windows-msvc %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REFUSED
; RUN: not %{llc} -mtriple=aarch64_be-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REFUSED
; REFUSED: fpchain: unsupported target

declare void @use(ptr)
@counter = external thread_local global i32

; CHECK-LABEL: leaf:
; ALL:         stp x29, x30, [sp, #-16]!
; ALL:         mov x29, sp
; LAZY-NOT:    x29
; CHECK:       ret
define i32 @leaf(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: fast_path:
; ALL:         mov x29, sp
; LAZY-NOT:    x29
; CHECK:       cb{{n?}}z
; RESERVE-NOT: x29
; CHECK:       bl {{_?}}use
define i32 @fast_path(ptr %p) {
  %null = icmp eq ptr %p, null
  br i1 %null, label %slow, label %done
slow:
  call void @use(ptr %p)
  br label %done
done:
  ret i32 0
}

; CHECK-LABEL: sibling:
; ALL:         mov x29, sp
; ALL:         ldp x29, x30, [sp], #16
; LAZY-NOT:    x29
; CHECK:       b {{_?}}use
define void @sibling(ptr %p) {
  tail call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: dynamic:
; CHECK:       stp x29, x30, [sp, #-16]!
; CHECK:       mov x29, sp
define void @dynamic(i64 %size) {
  %p = alloca i8, i64 %size
  call void @use(ptr %p)
  ret void
}

; A TLS descriptor is a call.
; RUN: %{llc} -mtriple=aarch64-linux-gnu -fpchain-frames=calls -relocation-model=pic %s -o - \
; RUN:   | FileCheck %s --check-prefix=TLS
; TLS-LABEL:   thread_local:
; TLS:         mov x29, sp
; TLS:         blr
define i32 @thread_local() {
  %p = call ptr @llvm.threadlocal.address(ptr @counter)
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: caller:
; LINKS:       mov x29, sp
; RESERVE-NOT: x29
; CHECK:       bl {{_?}}use
define void @caller() {
  call void @use(ptr null)
  ret void
}

; So is the saving of a caller's ZA.
; TLS-LABEL:   new_za:
; TLS:         mov x29, sp
; TLS:         bl __arm_tpidr2_save
define void @new_za() "aarch64_new_za" "target-features"="+sme" {
  call void @llvm.aarch64.sme.zero(i32 255)
  ret void
}

; Every return pops the argument, even where stock shrink-wrapping would not.
; CHECK-LABEL: pops:
; CHECK:       add sp, sp, #16
; CHECK:       ret
; CHECK-NOT:   {{^[[:space:]]ret}}
define tailcc void @pops(ptr %p, [7 x i64], i64) optsize {
  %null = icmp eq ptr %p, null
  br i1 %null, label %slow, label %done
slow:
  call void @use(ptr %p)
  br label %done
done:
  ret void
}
