project('small', 'c', default_options: ['buildtype=release'])
executable('small', 'main.c', link_with: static_library('work', 'work.c'))
