; Every definition is stamped, whatever attributes it came with.
;
; DEFINE: %{opt} = opt -load-pass-plugin=%{plugin} -S %s
; RUN: %{opt} -passes=fpchain | FileCheck %s -DMODE=all -DFP=all
; RUN: %{opt} -O0 -fpchain-frames=calls | FileCheck %s -DMODE=calls -DFP=non-leaf
; RUN: env FPCHAIN_PLUGIN_FLAGS="-fpchain-asm=error -fpchain-frames=reserve" %{opt} -passes=fpchain \
; RUN:   | FileCheck %s -DMODE=reserve -DFP=reserved
;
; The command line wins over the environment, and the first stamp over a second.
; RUN: env FPCHAIN_PLUGIN_FLAGS=-fpchain-frames=off %{opt} -passes=fpchain -fpchain-frames=calls \
; RUN:   | opt -load-pass-plugin=%{plugin} -passes=fpchain -S | FileCheck %s -DMODE=calls -DFP=non-leaf
;
; RUN: not %{opt} -O2 -fpchain-frames=most 2>&1 | FileCheck %s --check-prefix=MODE --implicit-check-not=error
; RUN: not env FPCHAIN_PLUGIN_FLAGS=-fpchain-frames=most %{llc} %s -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --check-prefix=MODE --implicit-check-not=error
; MODE: error: fpchain: unknown value 'most' for fpchain-frames; expected one of: off, reserve, calls, all
;
; RUN: %{opt} -passes=fpchain -fpchain-x86-optimize=0 | FileCheck %s --check-prefix=PLAIN
; RUN: env FPCHAIN_PLUGIN_FLAGS=-fpchain-x86-optimize=False %{opt} -passes=fpchain | FileCheck %s --check-prefix=PLAIN
; RUN: %{opt} -passes=fpchain -fpchain-x86-optimize | not FileCheck %s --check-prefix=PLAIN
; PLAIN: attributes {{.*}} "fpchain-x86-optimize"="false"
;
; RUN: sed 's/"off"/"none"/' %s | not %{llc} -o /dev/null 2>&1 | FileCheck %s --check-prefix=OWN
; OWN: error: fpchain: unknown value 'none' for fpchain-frames on function 'opts_out'
;
; RUN: not %{llc} -mtriple=riscv64-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: not %{llc} -mtriple=x86_64-pc-windows-msvc %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: not %{llc} -mtriple=x86_64-linux-gnux32 %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: not %{llc} -mtriple=armeb-linux-gnueabi %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: not %{llc} -mtriple=thumbv7eb-none-eabi %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: not %{llc} -mtriple=aarch64_be-linux-gnu %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TARGET
; RUN: %{llc} -mtriple=riscv64-linux-gnu -fpchain-frames=off %s -o /dev/null
; TARGET: error: fpchain: unsupported target '{{.*}}'; it supports {{.*}} little-endian

; CHECK: define void @bare() [[STAMP:#[0-9]+]]
define void @bare() {
  ret void
}

; CHECK: define void @omitted() [[STAMP]]
define void @omitted() "frame-pointer"="none" {
  ret void
}

; CHECK: define void @opts_out() [[OFF:#[0-9]+]]
define void @opts_out() "fpchain-frames"="off" {
  ret void
}

; CHECK: attributes [[STAMP]] = { uwtable {{.*}}"fpchain-frames"="[[MODE]]" {{.*}}"frame-pointer"="[[FP]]"
; CHECK: attributes [[OFF]] = { "fpchain-asm"="{{[a-z]+}}" "fpchain-frames"="off" "fpchain-unit"="[[MODE]]" }
