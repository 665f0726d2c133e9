list(APPEND FPCHAIN_RUNTIME_SOURCES raise/Raise.cpp raise/Uncaught.cpp)
foreach(arch x86_64 i386 aarch64 arm)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} raise/arch/${arch}.S)
endforeach()
