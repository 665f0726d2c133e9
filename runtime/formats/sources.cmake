set(FPCHAIN_FORMATS_SOURCES formats/Cfi.cpp formats/EhFrame.cpp
  formats/Ehabi.cpp formats/Elf.cpp formats/ElfSections.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES ${FPCHAIN_FORMATS_SOURCES})
