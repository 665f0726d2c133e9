# What the runtime shares with fpchain-unwind (cmake/Unwind.cmake).
set(FPCHAIN_UNWIND_SOURCES unwind/Chain.cpp unwind/Describe.cpp
  unwind/Expression.cpp unwind/Landmark.cpp unwind/Registers.cpp
  unwind/Scanner.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES ${FPCHAIN_UNWIND_SOURCES})
foreach(arch IN LISTS FPCHAIN_ARCHS)
  string(TOLOWER "${FPCHAIN_ARCH_${arch}_FAMILY}" family)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch}
    arch/${arch}/Code.cpp arch/${family}/Decode.cpp)
endforeach()
