define ghccc i64 @second(i64 %a, i64 %b) noinline {
  %r = call i64 @keep(i64 %b)
  ret i64 %r
}

declare i64 @keep(i64)
