# Opts every target of a project in, without editing it:
#
#   cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=PREFIX/lib/cmake/fpchain/fpchainProject.cmake
#
# Unlike CFLAGS or a toolchain file, this also works on a configured folder.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/fpchainEnable.cmake")

set(FPCHAIN_FRAMES "" CACHE STRING "all (the default), calls, reserve or off")
set(FPCHAIN_UNWINDER "" CACHE STRING "system (the default) or fpchain")
set(FPCHAIN_PROFILE OFF CACHE BOOL "Link fpchain's sampler into every program")

# Where no compiler has been chosen, choose one that can load the plugin.
function(_fpchain_default_compiler language variable driver)
  get_property(prefix GLOBAL PROPERTY FPCHAIN_PREFIX)
  if(NOT CMAKE_${language}_COMPILER AND "$ENV{${variable}}" STREQUAL "")
    set(CMAKE_${language}_COMPILER "${prefix}/bin/${driver}"
      CACHE FILEPATH "${language} compiler")
  endif()
endfunction()
_fpchain_default_compiler(C CC fpchain-cc)
_fpchain_default_compiler(CXX CXX fpchain-c++)
# flang may not be installed.
get_property(_fpchain_prefix GLOBAL PROPERTY FPCHAIN_PREFIX)
execute_process(COMMAND "${_fpchain_prefix}/bin/fpchain-flang" --version
  RESULT_VARIABLE _fpchain_status OUTPUT_QUIET ERROR_QUIET)
if(_fpchain_status EQUAL 0)
  _fpchain_default_compiler(Fortran FC fpchain-flang)
endif()

set_property(GLOBAL PROPERTY FPCHAIN_WHOLE_PROJECT ON)
_fpchain_finish_later()
