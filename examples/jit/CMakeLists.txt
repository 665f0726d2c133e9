# This builds by itself against an installed fpchain:
#   CC=fpchain-cc CXX=fpchain-c++ cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.24)
project(fpchain-jit LANGUAGES CXX)

add_executable(fpchain-jit jit.cpp)
if(PROJECT_IS_TOP_LEVEL)
  find_package(fpchain REQUIRED)
  fpchain_enable(fpchain-jit PROFILE)
endif()
target_link_libraries(fpchain-jit PRIVATE fpchain::llvm)
