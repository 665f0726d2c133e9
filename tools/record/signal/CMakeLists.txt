target_sources(fpchain PRIVATE Launch.cpp Outcome.cpp Program.cpp)
