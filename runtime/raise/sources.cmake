list(APPEND FPCHAIN_RUNTIME_SOURCES raise/Raise.cpp raise/Uncaught.cpp)
foreach(arch IN LISTS FPCHAIN_ARCHS)
  list(APPEND FPCHAIN_RUNTIME_SOURCES_${arch} arch/${arch}/Raise.S)
endforeach()
