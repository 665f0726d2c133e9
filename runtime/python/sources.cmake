# What the runtime shares with fpchain-python (cmake/Unwind.cmake).
set(FPCHAIN_PYTHON_SOURCES python/Frames.cpp python/Source.cpp
  python/Versions.cpp)
list(APPEND FPCHAIN_RUNTIME_SOURCES ${FPCHAIN_PYTHON_SOURCES})
