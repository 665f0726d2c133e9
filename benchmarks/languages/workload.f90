! Spends its time in its own code, libm and the formatted output of the runtime.
module solver
contains
  recursive integer function fib(n) result(r)
    integer, intent(in) :: n
    if (n < 2) then
      r = n
    else
      r = fib(n-1) + fib(n-2)
    end if
  end function
  subroutine step(a, b, text)
    real(8), allocatable :: a(:,:), b(:,:)
    character(40) :: text
    a = matmul(a, b) / 100 + sin(b)
    do i = 1, 300
      write(text, '(F20.5,I10)') sum(a(:,1)), i
    end do
  end subroutine
end module
program main
  use solver
  real(8), allocatable :: a(:,:), b(:,:)
  character(40) :: text
  allocate(a(100,100), b(100,100))
  call random_number(a); call random_number(b)
  k = 0
  do j = 1, 1000
    call step(a, b, text); k = k + fib(24 + mod(j,2))
  end do
  print *, text, k
end program
