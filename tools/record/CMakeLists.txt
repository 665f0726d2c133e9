include(Recorder.cmake)
target_sources(fpchain PRIVATE Command.cpp)
target_link_libraries(fpchain PRIVATE fpchain-recorder)
add_subdirectory(signal)
