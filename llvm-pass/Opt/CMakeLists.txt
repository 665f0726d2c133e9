target_sources(fpchain-passes PRIVATE
  Flow.cpp
  Needs.cpp
  PlaceFrame.cpp)
