add_library(fpchain-check OBJECT
  Baseline.cpp Exceptions.cpp Finding.cpp Input.cpp Libraries.cpp Result.cpp
  Session.cpp Sources.cpp Verdicts.cpp
  binary/CodeMap.cpp binary/DebugInfo.cpp binary/ElfDynamic.cpp
  binary/ElfObject.cpp binary/ElfReader.cpp binary/GoFunctions.cpp
  binary/Image.cpp binary/Unwind.cpp
  flow/Calls.cpp flow/Explorer.cpp flow/Function.cpp flow/Graph.cpp
  flow/Indirect.cpp flow/Judgment.cpp flow/Jumps.cpp flow/Machine.cpp
  flow/OtherEntries.cpp flow/Overruns.cpp flow/Paths.cpp flow/Program.cpp
  flow/Record.cpp flow/State.cpp
  targets/MCLifter.cpp targets/Target.cpp
  targets/aarch64/AArch64.cpp targets/aarch64/Lifter.cpp
  targets/arm/ARM.cpp targets/arm/Lifter.cpp
  targets/x86/X86.cpp targets/x86/Lifter.cpp)
target_include_directories(fpchain-check PUBLIC ..)
target_link_libraries(fpchain-check PUBLIC fpchain-llvm-headers fpchain-formats
  fpchain-support fpchain-targets)

target_sources(fpchain PRIVATE Check.cpp)
# tools/process reports by exceptions, so this one is built without LLVM's flags.
add_library(fpchain-check-process OBJECT Process.cpp)
target_link_libraries(fpchain-check-process PRIVATE fpchain-process)
target_link_libraries(fpchain PRIVATE fpchain-check fpchain-check-process)
