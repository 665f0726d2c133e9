add_library(fpchain-snapshot STATIC Snapshot.cpp)
target_link_libraries(fpchain-snapshot PUBLIC fpchain-process)

add_library(fpchain-stack OBJECT Print.cpp Stack.cpp)
target_include_directories(fpchain-stack PRIVATE ../report)
target_link_libraries(fpchain-stack PRIVATE fpchain-snapshot fpchain-llvm-headers)
target_link_libraries(fpchain PRIVATE fpchain-stack)
