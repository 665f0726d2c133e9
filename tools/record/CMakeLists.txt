target_sources(fpchain PRIVATE Program.cpp Record.cpp)
target_include_directories(fpchain PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
