foreach(name Clocks Control Handler Isolation Ledger Mappings Objects Output
    Parking Python Recording Settings Threads Warning Wrappers Writer)
  list(APPEND FPCHAIN_RUNTIME_SOURCES profile/${name}.cpp)
endforeach()
foreach(arch x86_64 i386 aarch64 arm)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} arch/${arch}/Sampler.S)
endforeach()
list(APPEND FPCHAIN_RUNTIME_OBJECTS profile/fpchain-profile.cpp)
