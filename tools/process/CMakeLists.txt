# Nothing here may use LLVM: the static recorder is built from the same files.
add_library(fpchain-process STATIC
  Abi.cpp AddressSpace.cpp CoreFile.cpp LiveMemory.cpp ObjectFile.cpp Proc.cpp
  Ptrace.cpp Python.cpp Tracer.cpp arch/AArch64.cpp arch/ARM.cpp
  arch/X86.cpp)
target_include_directories(fpchain-process PUBLIC ..)
target_compile_definitions(fpchain-process PUBLIC _FILE_OFFSET_BITS=64)
target_link_libraries(fpchain-process PUBLIC fpchain-python)
