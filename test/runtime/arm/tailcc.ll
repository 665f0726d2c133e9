; Guaranteed tail calls that grow and shrink the stack arguments, with Swift's
; registers, and an exception that leaves such a call.
;
; DEFINE: %{cc} = fpchain-cc %{checked} %s -lstdc++ -o %t
; DEFINE: %{step} = %{oracle} plain=unbroken tables=exact -- %t
; RUN: %{cc} %{arm} -O0 && %{step}
; RUN: %{cc} %{thumb} -O2 && %{step}
; RUN: %{cc} %{thumb} -O2 --frames=calls --arm-record=aapcs && %{step}
; RUN: %{cc} %{arm} -O2 --arm-record=r7 && %{step}
; RUN: %{cc} %{arm} -O2 && %{run-arm} %t throw
; RUN: %{cc} %{thumb} -O2 --arm-record=r7 && %{run-arm} %t throw

@in_many = constant [16 x i8] c"many enter main\00"
@in_enter = constant [11 x i8] c"enter main\00"
@what = constant [6 x i8] c"value\00"
@throws = global i1 false
@_ZTIi = external constant ptr

define swifttailcc i32 @few(ptr swiftself %self, i32 %n) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %finish, label %again
again:
  %r = musttail call swifttailcc i32 @many(ptr swiftself %self, i32 %n, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 -1)
  ret i32 %r
finish:
  %value = ptrtoint ptr %self to i32
  ret i32 %value
}

define swifttailcc i32 @many(ptr swiftself %self, i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %step) noinline {
  call void @chain_expect(ptr @in_many)
  %throws = load volatile i1, ptr @throws
  br i1 %throws, label %throw, label %again
again:
  %m = add i32 %n, %step
  %moved = getelementptr i8, ptr %self, i32 %g
  %r = musttail call swifttailcc i32 @few(ptr swiftself %moved, i32 %m)
  ret i32 %r
throw:
  %object = call ptr @__cxa_allocate_exception(i32 4)
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
}

define i32 @enter(i32 %n) noinline personality ptr @__gxx_personality_v0 {
  %r = invoke swifttailcc i32 @few(ptr swiftself null, i32 %n) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  %result = phi i32 [ %r, %0 ], [ 21, %pad ]
  call void @chain_expect(ptr @in_enter)
  ret i32 %result
}

; Its four bytes of stack arguments are popped as eight.
define tailcc i32 @fifth([4 x i32] %first, i32 %fifth) noinline {
  ret i32 %fifth
}

define i32 @odd_call() noinline {
  %local = alloca i32
  store volatile i32 20, ptr %local
  %one = call tailcc i32 @fifth([4 x i32] poison, i32 1)
  %kept = load volatile i32, ptr %local
  %sum = add i32 %one, %kept
  ret i32 %sum
}

define i32 @main(i32 %argc) {
  %throws = icmp sgt i32 %argc, 1
  store volatile i1 %throws, ptr @throws
  %r = call i32 @enter(i32 3)
  call void @chain_expect_value(ptr @what, i32 %r, i32 21)
  %odd = call i32 @odd_call()
  call void @chain_expect_value(ptr @what, i32 %odd, i32 21)
  ret i32 0
}

declare void @chain_expect(ptr)
declare void @chain_expect_value(ptr, i32, i32)
declare ptr @__cxa_allocate_exception(i32)
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @__gxx_personality_v0(...)
