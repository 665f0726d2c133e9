cmake_minimum_required(VERSION 3.25)
project(fpchain VERSION 0.1.0 LANGUAGES C CXX)

option(FPCHAIN_WERROR "Treat warnings as errors" OFF)
option(FPCHAIN_ASSERTS "Keep assertions in a release build" OFF)
option(FPCHAIN_TESTS "Register the tests with CTest" ${PROJECT_IS_TOP_LEVEL})
option(FPCHAIN_BENCHMARKS "Build the benchmark programs" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(FPCHAIN_WARNINGS -Wall -Wextra)
if(FPCHAIN_WERROR)
  list(APPEND FPCHAIN_WARNINGS -Werror)
endif()
add_compile_options(${FPCHAIN_WARNINGS})
# Compile options follow the build type's -DNDEBUG on the command line.
if(FPCHAIN_ASSERTS)
  add_compile_options(-UNDEBUG)
endif()

include(cmake/Targets.cmake)
include(cmake/LLVM.cmake)

# The build tree has the shape of an install, so the drivers work in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(FPCHAIN_PLUGIN_PATH lib/fpchain/fpchain-plugin.so)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
else()
  # A project that fetches fpchain wants a fast compiler whatever its own build
  # type, and no runtime for other targets.
  if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O1)
  endif()
  set(FPCHAIN_RUNTIME_VARIANTS host CACHE STRING "Runtime variants to build")
endif()

add_subdirectory(llvm-pass)
add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(configure-flags)
add_subdirectory(tools)
add_subdirectory(examples)
if(FPCHAIN_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(FPCHAIN_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
