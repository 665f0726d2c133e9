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
  fpchain_add_unit(${family}Opt ${family}/Opt/*.cpp)
endforeach()
fpchain_add_unit(Opt Opt/*.cpp)
fpchain_add_unit(Check Opt/Check/*.cpp)

# libLLVM stays unlinked, so that the host program's copy serves.
set(plugin fpchain-plugin-${FPCHAIN_LLVM_MAJOR})
add_library(${plugin} MODULE Plugin.cpp)
target_link_libraries(${plugin} PRIVATE fpchain-passes)

# Compilers name only the loader, and ccache and build systems watch only that
# file. So it takes its build ID from the plugin, and changes with it.
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/build-id")
add_custom_command(OUTPUT "${build_id}" DEPENDS ${plugin} VERBATIM
  COMMAND sh -c "printf -- --build-id=0x%.40s \"`sha1sum`\""
    < $<TARGET_FILE:${plugin}> > "${build_id}")
add_library(fpchain-plugin MODULE Loader.cpp "${build_id}")
list(GET FPCHAIN_LLVM_SUPPORTED 0 oldest)
list(GET FPCHAIN_LLVM_SUPPORTED -1 newest)
target_compile_definitions(fpchain-plugin PRIVATE
  FPCHAIN_LLVM_OLDEST=${oldest} FPCHAIN_LLVM_NEWEST=${newest}
  FPCHAIN_LLVM_CHOICES="${FPCHAIN_LLVM_CHOICES}")
target_link_options(fpchain-plugin PRIVATE "-Wl,@${build_id}")
target_link_libraries(fpchain-plugin PRIVATE ${CMAKE_DL_LIBS})
set_property(TARGET fpchain-plugin PROPERTY LINK_DEPENDS "${build_id}")

set_target_properties(fpchain-plugin ${plugin} PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/fpchain")
install(TARGETS fpchain-plugin ${plugin} DESTINATION lib/fpchain
  COMPONENT plugin)

add_subdirectory(Embed)
