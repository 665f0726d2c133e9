subroutine outer(seed)
  use work
  real(real64), intent(inout) :: seed
  real :: seconds
  do
    seed = inner(seed)
    call cpu_time(seconds)
    if (seconds > 0.3) exit
  end do
end subroutine
