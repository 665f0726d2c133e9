foreach(name Api Cfi CodeTable Describe EhFrame Expression Jit Landmark Object
    Process Rules Scanner Step Thread Walker)
  list(APPEND FPCHAIN_RUNTIME_SOURCES walk/${name}.cpp)
endforeach()
list(APPEND FPCHAIN_RUNTIME_SOURCES_x86_64 walk/arch/X86Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_i386 walk/arch/X86Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_aarch64 walk/arch/AArch64Code.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES_arm walk/arch/ArmCode.cpp
  walk/arch/ArmPrologue.cpp walk/arch/ArmSystemCall.S walk/Ehabi.cpp)
