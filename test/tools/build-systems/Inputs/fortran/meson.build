project('small', 'c', 'fortran', default_options: ['buildtype=release'])
work = static_library('work', 'work.f90', 'outer.f90')
executable('small', 'main.f90', link_with: work)
executable('mixed', 'main.f90', 'extra.c', link_with: work)
