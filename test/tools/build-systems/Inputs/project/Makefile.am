bin_PROGRAMS = small
small_SOURCES = main.c work.c
