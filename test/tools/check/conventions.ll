; Stock LLVM breaks the chain under these conventions even with frame pointers
; forced on, and fpchain does not.
; DEFINE: %{stock} = clang -Wno-override-module -O2 -c %s -o %t.o
; DEFINE: %{ours} = fpchain-cc -Wno-override-module -O2 -c %s -o %t.o

; RUN: %{stock} %{x64} && not fpchain check %t.o > %t.out
; RUN: FileCheck %s --check-prefixes=GHC,TAIL,SWIFT < %t.out
; RUN: %{stock} %{i386} && not fpchain check %t.o > %t.out
; RUN: FileCheck %s --check-prefixes=GHC,TAIL < %t.out
; RUN: %{stock} %{a64} && not fpchain check %t.o > %t.out
; RUN: FileCheck %s --check-prefixes=SWIFT < %t.out
; GHC-DAG: breaks: calls_ghc
; TAIL-DAG: breaks: grows
; TAIL-DAG: does not hold the return address, which is at {{.*}} [misplaced-record]
; SWIFT-DAG: breaks: resumes

; RUN: %{ours} %{x64} && fpchain check --strict %t.o
; RUN: %{ours} %{x64} --frames=calls -mretpoline && fpchain check --strict %t.o
; RUN: %{ours} %{i386} && fpchain check --strict %t.o
; RUN: %{ours} %{a64} -mbranch-protection=standard && fpchain check --strict %t.o
; RUN: %{ours} %{arm} && fpchain check --strict %t.o
; RUN: %{ours} %{thumb} && fpchain check --strict %t.o

declare void @use(ptr)
declare dso_local ghccc void @ghc(ptr, ptr)
declare tailcc void @many(ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr)

define void @calls_ghc(ptr %p) #0 {
  call ghccc void @ghc(ptr null, ptr %p)
  call void @use(ptr null)
  ret void
}

define tailcc void @grows(ptr %p) #0 {
  call void @use(ptr %p)
  tail call tailcc void @many(ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p)
  ret void
}

; Its callees pop their arguments, and nothing in the object says so.
define tailcc void @calls_then_grows(ptr %f, ptr %p) #0 {
  call tailcc void %f(ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p)
  call tailcc void %p(ptr %f)
  tail call tailcc void %f(ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p, ptr %p)
  ret void
}

define tailcc void @shrinks(ptr %a, ptr %b, ptr %c, ptr %d, ptr %e, ptr %f, ptr %g, ptr %h, ptr %i, ptr %j, ptr %k) #0 {
  call void @use(ptr %k)
  tail call tailcc void %j(ptr %a)
  ret void
}

define swifttailcc void @resumes(ptr swiftasync %context) #0 {
  call void @use(ptr %context)
  ret void
}

attributes #0 = { nounwind "frame-pointer"="all" }
