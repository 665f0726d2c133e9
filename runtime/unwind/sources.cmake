# What the runtime shares with fpchain-unwind (cmake/Unwind.cmake).
set(FPCHAIN_UNWIND_SOURCES "")
foreach(name Chain Describe Expression Guess Install Landmark Registers Rule
    Scanner)
  list(APPEND FPCHAIN_UNWIND_SOURCES unwind/${name}.cpp)
endforeach()
list(APPEND FPCHAIN_RUNTIME_SOURCES ${FPCHAIN_UNWIND_SOURCES})
foreach(arch IN LISTS FPCHAIN_ARCHS)
  string(TOLOWER "${FPCHAIN_ARCH_${arch}_FAMILY}" family)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch}
    arch/${arch}/Code.cpp arch/${family}/Decode.cpp)
endforeach()
