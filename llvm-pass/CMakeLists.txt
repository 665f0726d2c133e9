add_library(fpchain-passes OBJECT Plugin.cpp)
target_link_libraries(fpchain-passes PUBLIC fpchain-llvm-headers)
set_target_properties(fpchain-passes PROPERTIES POSITION_INDEPENDENT_CODE ON)

# libLLVM stays unlinked, so that the host program's copy serves.
add_library(fpchain-plugin MODULE)
target_link_libraries(fpchain-plugin PRIVATE fpchain-passes)
set_target_properties(fpchain-plugin PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/fpchain")
install(TARGETS fpchain-plugin DESTINATION lib/fpchain)
