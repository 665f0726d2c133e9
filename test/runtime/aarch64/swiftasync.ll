; An async frame's link is a plain pointer, through tail calls that grow and
; shrink the argument area.
;
; DEFINE: %{cc} = fpchain-cc %{a64} %{oracle-a64} -fuse-ld=lld -Wno-override-module %s -o %t
; RUN: %{cc} -O0 && %{oracle} plain=linked tables=exact -- %t
; RUN: %{cc} -O2 && %{oracle} plain=linked tables=exact -- %t
; RUN: %{cc} -O2 --frames=off && not %{run-a64} %t

@chain = constant [16 x i8] c"last enter main\00"
@what = constant [8 x i8] c"context\00"

define swifttailcc void @last(ptr swiftasync %context, i64 %value) #0 {
  notail call void @chain_expect(ptr @chain)
  %slot = call ptr @llvm.swift.async.context.addr()
  %stored = load i64, ptr %slot
  notail call void @chain_expect_value(ptr @what, i64 %stored, i64 %value)
  %passed = ptrtoint ptr %context to i64
  notail call void @chain_expect_value(ptr @what, i64 %passed, i64 %value)
  ret void
}

define swifttailcc void @wide(ptr swiftasync %context, [8 x i64] %pad, i64 %value) #0 {
  musttail call swifttailcc void @last(ptr swiftasync %context, i64 %value)
  ret void
}

define swifttailcc void @narrow(ptr swiftasync %context) #0 {
  musttail call swifttailcc void @wide(ptr swiftasync %context, [8 x i64] zeroinitializer, i64 64)
  ret void
}

define void @enter() #0 {
  notail call swifttailcc void @narrow(ptr swiftasync inttoptr (i64 64 to ptr))
  ret void
}

define i32 @main() #0 {
  call void @enter()
  ret i32 0
}

declare void @chain_expect(ptr)
declare void @chain_expect_value(ptr, i64, i64)
attributes #0 = { noinline "frame-pointer"="all" }
