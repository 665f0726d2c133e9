module work
  use iso_fortran_env, only: real64
contains
  real(real64) function inner(seed)
    real(real64), intent(in) :: seed
    inner = seed
    do i = 1, 1000000
      inner = inner * 0.5 + 1 / (inner + i)
    end do
  end function
end module
