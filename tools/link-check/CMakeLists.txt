target_sources(fpchain PRIVATE LinkCheck.cpp Unit.cpp)
