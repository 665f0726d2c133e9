add_library(fpchain-passes OBJECT
  CodeTable.cpp
  Diagnostics.cpp
  InlineAsm.cpp
  Names.cpp
  Pipeline.cpp
  Policy.cpp
  Prepare.cpp
  StampPass.cpp
  Target.cpp
  Tripwire.cpp)
target_include_directories(fpchain-passes PUBLIC .)
target_link_libraries(fpchain-passes PUBLIC fpchain-llvm-headers)
set_target_properties(fpchain-passes PROPERTIES POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(AArch64)
add_subdirectory(ARM)
add_subdirectory(Opt)
add_subdirectory(X86)

# libLLVM stays unlinked, so that the host program's copy serves.
add_library(fpchain-plugin MODULE Plugin.cpp)
target_link_libraries(fpchain-plugin PRIVATE fpchain-passes)
set_target_properties(fpchain-plugin PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/fpchain")
install(TARGETS fpchain-plugin DESTINATION lib/fpchain)
