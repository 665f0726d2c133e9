; Generated code uses the facility with the declarations of raise.h, the same
; on every target, and raises from the end of a chain of tail calls.
;
; DEFINE: %{flags} =
; DEFINE: %{check} = fpchain-cc %{flags} -O2 -Wno-override-module %s -o %t -Wl,-z,now && \
; DEFINE:   %{oracle} --whole-program plain=unbroken tables=exact -- %t
; REDEFINE: %{flags} = %{x64} %{oracle-x64}
; RUN: %{check}
; REDEFINE: %{flags} = %{i386} %{oracle-i386}
; RUN: %{check}
; REDEFINE: %{flags} = %{a64} %{oracle-a64}
; RUN: %{check}
; REDEFINE: %{flags} = %{thumb} %{oracle-thumb}
; RUN: %{check}

declare i32 @fpchain_push_handler(ptr) returns_twice nounwind
declare void @fpchain_pop_handler(ptr) nounwind
declare void @fpchain_raise(ptr) noreturn nounwind
declare void @chain_expect(ptr)

@in.handler = private constant [9 x i8] c"try main\00"

define tailcc i32 @count(i32 %left, i32 %total) noinline {
  %done = icmp eq i32 %left, 0
  br i1 %done, label %end, label %again
again:
  %next = sub i32 %left, 1
  %sum = add i32 %total, %left
  %result = musttail call tailcc i32 @count(i32 %next, i32 %sum)
  ret i32 %result
end:
  %large = icmp ugt i32 %total, 10
  br i1 %large, label %raise, label %return
raise:
  %value = inttoptr i32 %total to ptr
  call void @fpchain_raise(ptr %value)
  unreachable
return:
  ret i32 %total
}

define i32 @try(i32 %n) noinline {
  %handler = alloca [24 x i64], align 8
  %raised = call i32 @fpchain_push_handler(ptr %handler)
  %first = icmp eq i32 %raised, 0
  br i1 %first, label %body, label %with
body:
  %result = call tailcc i32 @count(i32 %n, i32 0)
  call void @fpchain_pop_handler(ptr %handler)
  ret i32 %result
with:
  notail call void @chain_expect(ptr @in.handler)
  %value = load ptr, ptr %handler
  %total = ptrtoint ptr %value to i32
  %scaled = mul i32 %total, %n
  ret i32 %scaled
}

define i32 @main() {
  %returned = call i32 @try(i32 3)
  %caught = call i32 @try(i32 10)
  %sum = add i32 %returned, %caught
  %wrong = icmp ne i32 %sum, 556
  %status = zext i1 %wrong to i32
  ret i32 %status
}
