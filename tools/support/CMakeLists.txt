# What the subcommands share. The options stand apart, since they need no LLVM.
add_library(fpchain-options STATIC Options.cpp)
target_include_directories(fpchain-options PUBLIC ..)
target_link_libraries(fpchain PRIVATE fpchain-options)

find_package(LibLZMA)
if(NOT LIBLZMA_FOUND)
  message(FATAL_ERROR "fpchain needs liblzma-dev; run scripts/deps")
endif()
add_library(fpchain-support STATIC DebugFiles.cpp ElfFile.cpp KeptFiles.cpp)
target_include_directories(fpchain-support PUBLIC ..)
target_link_libraries(fpchain-support PUBLIC fpchain-llvm-headers
  PRIVATE LibLZMA::LibLZMA "${FPCHAIN_LLVM_LIB}/libLLVM.so")
target_link_libraries(fpchain PRIVATE fpchain-support)
