; A ghccc function has a record, can call and return, and loops by tail calls in
; constant stack: the loop's 16 MB of records would not fit otherwise.
;
; DEFINE: %{cc} = fpchain-cc %{a64} %{oracle-a64} -fuse-ld=lld -Wno-override-module \
; DEFINE:   -mllvm -verify-machineinstrs %s -o %t
; RUN: %{cc} -O0 && %{run-a64} %t long && %{oracle} plain=linked tables=exact -- %t
; RUN: %{cc} -O2 -g && %{run-a64} %t long && %{oracle} plain=linked tables=exact -- %t
; RUN: %{cc} -O2 --frames=calls && %{run-a64} %t long && %{oracle} plain=unbroken tables=exact -- %t

@chain = constant [16 x i8] c"done enter main\00"
@what = constant [4 x i8] c"sum\00"
@next = global ptr @even

define ghccc i64 @done(i64 %sum) noinline {
  %local = alloca i64
  store volatile i64 %sum, ptr %local
  notail call void @chain_expect(ptr @chain)
  %kept = load volatile i64, ptr %local
  ret i64 %kept
}

define ghccc i64 @even(i64 %sum, i64 %left) noinline {
  %stop = icmp eq i64 %left, 0
  br i1 %stop, label %last, label %more
last:
  %a = tail call ghccc i64 @done(i64 %sum)
  br label %exit
more:
  %b = tail call ghccc i64 @odd(i64 %left, i64 %sum)
  br label %exit
exit:
  %result = phi i64 [ %a, %last ], [ %b, %more ]
  ret i64 %result
}

define ghccc i64 @odd(i64 %left, i64 %sum) noinline "disable-tail-calls"="true" {
  %less = sub i64 %left, 1
  %more = add i64 %sum, 3
  %callee = load volatile ptr, ptr @next
  %result = musttail call ghccc i64 %callee(i64 %more, i64 %less)
  ret i64 %result
}

define void @enter(i64 %count) noinline {
  %sum = call ghccc i64 @even(i64 0, i64 %count)
  %want = mul i64 %count, 3
  notail call void @chain_expect_value(ptr @what, i64 %sum, i64 %want)
  ret void
}

define i32 @main(i32 %argc) {
  %short = icmp eq i32 %argc, 1
  %count = select i1 %short, i64 3, i64 500000
  call void @enter(i64 %count)
  ret i32 0
}

declare void @chain_expect(ptr)
declare void @chain_expect_value(ptr, i64, i64)
