target_sources(fpchain-passes PRIVATE
  Check/Interpreter.cpp
  Check/Trace.cpp
  Check/UnwindRow.cpp
  DebugCopies.cpp
  DebugVariables.cpp
  Flow.cpp
  Needs.cpp
  PlaceFrame.cpp)
