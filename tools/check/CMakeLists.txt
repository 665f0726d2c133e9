add_library(fpchain-check OBJECT
  Exceptions.cpp Finding.cpp Input.cpp Libraries.cpp Result.cpp Verdicts.cpp
  binary/CodeMap.cpp binary/DebugInfo.cpp binary/ElfDynamic.cpp
  binary/ElfObject.cpp binary/ElfReader.cpp binary/GoFunctions.cpp
  binary/Image.cpp binary/Unwind.cpp
  flow/Explorer.cpp flow/Function.cpp flow/Indirect.cpp flow/Machine.cpp
  flow/Program.cpp flow/Record.cpp flow/State.cpp flow/Transfers.cpp
  targets/AArch64.cpp targets/ARM.cpp targets/MCLifter.cpp targets/Target.cpp
  targets/X86.cpp)
target_include_directories(fpchain-check PUBLIC ..)
target_link_libraries(fpchain-check PUBLIC fpchain-llvm-headers)

target_sources(fpchain PRIVATE Check.cpp)
target_link_libraries(fpchain PRIVATE fpchain-check)
