foreach(name Control Handler Isolation Ledger Mappings Output Settings Text
    Threads Warning Writer)
  list(APPEND FPCHAIN_RUNTIME_SOURCES profile/${name}.cpp)
endforeach()
foreach(arch x86_64 i386 aarch64 arm)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} profile/arch/${arch}.S)
endforeach()
list(APPEND FPCHAIN_RUNTIME_OBJECTS profile/fpchain-profile.cpp)
