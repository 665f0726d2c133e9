target_sources(fpchain-passes PRIVATE
  ChangeFrame.cpp
  Choose.cpp
  FreeRegisters.cpp
  Machine.cpp
  Optimize.cpp
  RemoveFrame.cpp
  StackModel.cpp
  TailCallTargets.cpp)
