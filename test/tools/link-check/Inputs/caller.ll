; Exits with 0 if the second argument, which stock LLVM passes in rbp, arrives.
declare ghccc i64 @second(i64, i64)
declare void @_exit(i32)

define i64 @keep(i64 %value) noinline {
  %wrong = icmp ne i64 %value, 42
  %status = zext i1 %wrong to i32
  call void @_exit(i32 %status)
  unreachable
}

define i32 @main() {
  call ghccc i64 @second(i64 1, i64 42)
  ret i32 2
}
