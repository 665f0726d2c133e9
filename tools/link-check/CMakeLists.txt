target_sources(fpchain PRIVATE Inputs.cpp LinkCheck.cpp Unit.cpp)
