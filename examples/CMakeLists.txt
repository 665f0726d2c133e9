# The examples build by themselves, against an install. This one can also be
# built here, on request.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(jit EXCLUDE_FROM_ALL)
endif()
