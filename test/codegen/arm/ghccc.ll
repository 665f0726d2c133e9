; ghccc's register map in each layout: r3 takes the frame register's argument.
;
; RUN: %{llc} -mtriple=armv7-linux-gnueabihf < %s | FileCheck %s -DFOURTH=r7 -DEIGHTH=r3 -DFP=r11
; RUN: %{llc} -mtriple=thumbv7-linux-gnueabihf -fpchain-arm-record=aapcs < %s \
; RUN:   | FileCheck %s -DFOURTH=r7 -DEIGHTH=r3 -DFP=r11
; RUN: %{llc} -mtriple=armv7-linux-gnueabihf -fpchain-arm-record=r7 < %s \
; RUN:   | FileCheck %s -DFOURTH=r3 -DEIGHTH=r11 -DFP=r7
; RUN: %{llc} -mtriple=thumbv7-apple-ios < %s | FileCheck %s -DFOURTH=r3 -DEIGHTH=r11 -DFP=r7

; CHECK-LABEL: callee:
; CHECK:       push{{(.w)?}} {[[FP]], {{(r12, )?}}lr}
; CHECK:       {{add|mov}}{{(.w)?}} [[FP]], sp
; CHECK:       str{{(.w)?}} [[FOURTH]], [r4]
; CHECK:       str{{(.w)?}} [[EIGHTH]], [r5]
define ghccc void @callee(ptr %p, ptr %q, i32, i32 %fourth, i32, i32, i32, i32 %eighth) {
  store volatile i32 %fourth, ptr %p
  store volatile i32 %eighth, ptr %q
  ret void
}

; CHECK-LABEL: caller:
; CHECK-DAG:   mov{{(s|.w)?}} [[FOURTH]], #44
; CHECK-DAG:   mov{{(s|.w)?}} [[EIGHTH]], #88
; CHECK:       bl {{_?}}callee
define void @caller() {
  call ghccc void @callee(ptr poison, ptr poison, i32 poison, i32 44, i32 poison, i32 poison, i32 poison, i32 88)
  ret void
}
