foreach(name Api Cfi CodeTable Describe EhFrame Expression Jit Landmark Object
    PerfMap Process Rules Scanner Step Thread Walker)
  list(APPEND FPCHAIN_RUNTIME_SOURCES walk/${name}.cpp)
endforeach()
list(APPEND FPCHAIN_RUNTIME_SOURCES_x86_64 walk/x86/Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_i386 walk/x86/Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_aarch64 walk/aarch64/Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_arm walk/arm/Code.cpp
  walk/arm/Prologue.cpp walk/arm/SystemCall.S walk/Ehabi.cpp)
