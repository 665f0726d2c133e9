target_sources(fpchain PRIVATE Record.cpp)
target_include_directories(fpchain PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
add_subdirectory(signal)
