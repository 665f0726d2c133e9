; Guaranteed tail calls that grow and shrink the argument area keep their
; values, the chain and the unwind tables, and run in constant stack.
;
; DEFINE: %{cc} = fpchain-cc -Wno-override-module -Wl,-z,now -x ir - -x none -o %t
; DEFINE: %{few} = sed s/10000000/4/ %s
; RUN: %{cc} %{x64} %{oracle-x64} -O2 < %s && %t
; RUN: %{few} | %{cc} %{x64} %{oracle-x64} -O2 && %{oracle} plain=linked tables=exact -- %t
; RUN: %{few} | %{cc} %{x64} %{oracle-x64} -O0 && %{oracle} plain=linked tables=exact -- %t
; RUN: %{few} | sed s/tailcc/swifttailcc/ | %{cc} %{x64} %{oracle-x64} -O2 --frames=calls \
; RUN:   && %{oracle} plain=unbroken tables=exact -- %t
; RUN: %{few} | %{cc} %{i386} %{oracle-i386} -O2 -fno-pie -no-pie && %{oracle} plain=linked tables=exact -- %t

@in_narrow = constant [18 x i8] c"narrow enter main\00"
declare void @chain_expect(ptr)

define tailcc i32 @narrow(i32 %left, i32 %sum) noinline {
  %finished = icmp eq i32 %left, 0
  br i1 %finished, label %done, label %again
again:
  %first = insertvalue [11 x i32] zeroinitializer, i32 %sum, 7
  %words = insertvalue [11 x i32] %first, i32 3, 10
  %result = musttail call tailcc i32 @wide(i32 %left, [11 x i32] %words)
  ret i32 %result
done:
  call void @chain_expect(ptr @in_narrow)
  ret i32 %sum
}

define tailcc i32 @wide(i32 %left, [11 x i32] %words) noinline {
  %sum = extractvalue [11 x i32] %words, 7
  %step = extractvalue [11 x i32] %words, 10
  %more = add i32 %sum, %step
  %less = sub i32 %left, 1
  %result = tail call tailcc i32 @narrow(i32 %less, i32 %more)
  ret i32 %result
}

define i32 @enter(i32 %count) noinline {
  %sum = call tailcc i32 @narrow(i32 %count, i32 0)
  %want = mul i32 %count, 3
  %wrong = icmp ne i32 %sum, %want
  %status = zext i1 %wrong to i32
  ret i32 %status
}

define i32 @main() {
  %status = notail call i32 @enter(i32 10000000)
  ret i32 %status
}
