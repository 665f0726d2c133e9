foreach(name Control Handler Isolation Ledger Mappings Output Settings Threads
    Warning Writer)
  list(APPEND FPCHAIN_RUNTIME_SOURCES profile/${name}.cpp)
endforeach()
foreach(arch x86_64 i386 aarch64 arm)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} arch/${arch}/Sampler.S)
endforeach()
list(APPEND FPCHAIN_RUNTIME_OBJECTS profile/fpchain-profile.cpp)
