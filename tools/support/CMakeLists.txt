# What the subcommands share. The options stand apart, since they need no LLVM.
add_library(fpchain-options STATIC Options.cpp)
target_include_directories(fpchain-options PUBLIC ..)
target_link_libraries(fpchain PRIVATE fpchain-options)
