target_sources(fpchain PRIVATE Launch.cpp Program.cpp)
