add_library(fpchain-passes OBJECT)
target_include_directories(fpchain-passes PUBLIC . ../runtime)
target_link_libraries(fpchain-passes PUBLIC fpchain-llvm-headers)
set_target_properties(fpchain-passes PROPERTIES POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Parsing LLVM's headers is most of the work, so each folder is one unit.
set_target_properties(fpchain-passes PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(fpchain_add_unit name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/(Loader|Plugin)\\.cpp$")
  target_sources(fpchain-passes PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

fpchain_add_unit(Pipeline *.cpp)
fpchain_add_unit(Frame Frame/*.cpp)
fpchain_add_unit(Compat Compat/*.cpp)
foreach(arch IN LISTS FPCHAIN_ARCHS)
  set(family ${FPCHAIN_ARCH_${arch}_FAMILY})
  fpchain_add_unit(${family} ${family}/*.cpp ${family}/Translate/*.cpp)
endforeach()
add_subdirectory(Opt)
add_subdirectory(X86/Opt)

# libLLVM stays unlinked, so that the host program's copy serves.
add_library(fpchain-plugin MODULE Plugin.cpp)
target_link_libraries(fpchain-plugin PRIVATE fpchain-passes)
set_target_properties(fpchain-plugin PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/fpchain")
install(TARGETS fpchain-plugin DESTINATION lib/fpchain)
