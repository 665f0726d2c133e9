; ghccc functions have records and frames, keep all eight arguments across calls
; into C, and tail-call in constant stack, directly or through a pointer.
;
; DEFINE: %{cc} = fpchain-cc %{checked} %s -o %t
; DEFINE: %{step} = %{oracle} plain=linked tables=exact -- %t
; RUN: %{cc} %{arm} -O0 && %{step}
; RUN: %{cc} %{arm} -O2 && %{step}
; RUN: %{cc} %{thumb} -O0 && %{step}
; RUN: %{cc} %{thumb} -O2 --arm-record=aapcs && %{step}
; RUN: %{cc} %{arm} -O2 --arm-record=r7 && %{step}
; RUN: %{cc} %{thumb} -O2 --arm-record=r7 && %{step}
; RUN: %{cc} %{thumb} -O2 --frames=calls && %{oracle} plain=unbroken tables=exact -- %t

@in_step = constant [16 x i8] c"step enter main\00"
@in_enter = constant [11 x i8] c"enter main\00"
@what = constant [6 x i8] c"value\00"
@next = global ptr @step
@result = global i32 0

; Rotates its last seven arguments, with an aligned local to force a frame.
define ghccc void @step(i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) noinline {
  %local = alloca i32, align 32
  store volatile i32 %g, ptr %local
  call void @chain_expect(ptr @in_step)
  %last = load volatile i32, ptr %local
  %m = sub i32 %n, 1
  musttail call ghccc void @branch(i32 %m, i32 %last, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f)
  ret void
}

define ghccc void @branch(i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) noinline {
  %local = alloca i32
  store volatile i32 %n, ptr %local
  %done = icmp eq i32 %n, 0
  br i1 %done, label %finish, label %again
again:
  %target = load volatile ptr, ptr @next
  musttail call ghccc void %target(i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g)
  ret void
finish:
  %ab = call i32 @append(i32 %a, i32 %b)
  %abc = call i32 @append(i32 %ab, i32 %c)
  %abcd = call i32 @append(i32 %abc, i32 %d)
  %abcde = call i32 @append(i32 %abcd, i32 %e)
  %abcdef = call i32 @append(i32 %abcde, i32 %f)
  %all = call i32 @append(i32 %abcdef, i32 %g)
  store volatile i32 %all, ptr @result
  ret void
}

define i32 @append(i32 %digits, i32 %digit) noinline {
  %shifted = mul i32 %digits, 10
  %sum = add i32 %shifted, %digit
  ret i32 %sum
}

define i32 @enter(i32 %n) noinline {
  call ghccc void @step(i32 %n, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7)
  call void @chain_expect(ptr @in_enter)
  ret i32 %n
}

define i32 @main(i32 %argc) {
  %n = add i32 %argc, 8
  %kept = call i32 @enter(i32 %n)
  call void @chain_expect_value(ptr @what, i32 %kept, i32 9)
  %digits = load volatile i32, ptr @result
  call void @chain_expect_value(ptr @what, i32 %digits, i32 6712345)
  ret i32 0
}

declare void @chain_expect(ptr)
declare void @chain_expect_value(ptr, i32, i32)
