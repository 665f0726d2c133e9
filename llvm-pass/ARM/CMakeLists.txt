target_sources(fpchain-passes PRIVATE
  ARMConventions.cpp
  ARMISA.cpp
  ARMInlineAsm.cpp
  ARMInterpreter.cpp
  ARMIntrinsics.cpp
  ARMRebase.cpp
  ARMRecord.cpp
  ARMSwap.cpp
  ARMTarget.cpp
  ARMUnwindInfo.cpp
  ARMVerifier.cpp)
