target_sources(fpchain-passes PRIVATE
  ChangeFrame.cpp
  Flow.cpp
  FreeRegisters.cpp
  Machine.cpp
  Needs.cpp
  Optimize.cpp
  PlaceFrame.cpp
  RemoveFrame.cpp
  TailCallTargets.cpp)
