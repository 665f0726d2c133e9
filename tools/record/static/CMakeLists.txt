# Builds only fpchain-record, with any C++17 compiler and no LLVM:
#
#   cmake -S tools/record/static -B build-arm -DCMAKE_CXX_COMPILER=arm-linux-gnueabihf-g++
#   cmake --build build-arm
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "Build type")
project(fpchain-record LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
add_compile_options(-ffunction-sections -fdata-sections -Wno-psabi)
add_link_options($<$<CONFIG:MinSizeRel>:-s>)

include(../../../runtime/cmake/Unwind.cmake)
add_subdirectory(../../process process)
add_library(fpchain-options STATIC ../../support/Options.cpp)
target_include_directories(fpchain-options PUBLIC ../..)
include(../Recorder.cmake)
# One unit for each is several times as quick to compile.
set_target_properties(fpchain-process fpchain-recorder PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
