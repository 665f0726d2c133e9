target_sources(fpchain-passes PRIVATE
  X86Conventions.cpp
  X86FrameState.cpp
  X86Frames.cpp
  X86ISA.cpp
  X86InlineAsm.cpp
  X86Invokes.cpp
  X86TailCalls.cpp
  X86Target.cpp
  X86UnwindInfo.cpp
  X86Verifier.cpp)
add_subdirectory(Opt)
