add_library(fpchain-llvm STATIC Embed.cpp JITPlugin.cpp)
target_include_directories(fpchain-llvm PRIVATE include)
target_link_libraries(fpchain-llvm PRIVATE fpchain-passes)
set_target_properties(fpchain-llvm PROPERTIES POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS fpchain-llvm DESTINATION lib)
