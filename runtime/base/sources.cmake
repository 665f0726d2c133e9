list(APPEND FPCHAIN_RUNTIME_SOURCES base/Proc.cpp)
foreach(arch x86_64 i386 aarch64 arm)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} arch/${arch}/SystemCall.S)
endforeach()
