program small
  double precision :: seed = 1
  call outer(seed)
  print *, seed
end program
