target_sources(fpchain-passes PRIVATE
  AArch64Conventions.cpp
  AArch64Frames.cpp
  AArch64ISA.cpp
  AArch64InlineAsm.cpp
  AArch64TailCalls.cpp
  AArch64Target.cpp
  AArch64Verifier.cpp)
