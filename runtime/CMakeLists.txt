# libfpchain is compiled by LLVM's clang with the plugin, whatever compiler
# builds the rest, once for each variant whose sysroot is installed.
#
# Targets:
#   fpchain-runtime           every variant
#   fpchain-runtime-VARIANT   one
#   fpchain-runtime-static    the host's libfpchain.a, for target_link_libraries
include(cmake/Throw.cmake)
include(cmake/Variant.cmake)

set(FPCHAIN_RUNTIME_VARIANTS "" CACHE STRING
  "Runtime variants to build besides the host's; empty for all that have a sysroot")
set(developing OFF)
if(CMAKE_BUILD_TYPE MATCHES "^(Debug|Dev)$")
  set(developing ON)
endif()
option(FPCHAIN_RUNTIME_QUICK_REBUILD
  "Rebuild the runtime for a new plugin only if a sample's code changes"
  ${developing})

# Each part lists its files, relative to this folder, in a sources.cmake:
#   FPCHAIN_RUNTIME_SOURCES          for every variant
#   FPCHAIN_RUNTIME_SOURCES_<arch>   for one architecture of targets.def
#   FPCHAIN_RUNTIME_OBJECTS          each left as NAME.o beside the libraries
# The walker's parts lie together, so that a first walk faults in fewer pages.
foreach(part profile python raise base formats unwind walk)
  include(${part}/sources.cmake)
endforeach()

add_custom_target(fpchain-runtime ALL)
set(built "")
foreach(variant IN LISTS FPCHAIN_VARIANTS)
  fpchain_runtime_variant(${variant})
endforeach()
include(cmake/Unwind.cmake)

foreach(variant IN LISTS FPCHAIN_RUNTIME_VARIANTS)
  if(NOT variant IN_LIST FPCHAIN_VARIANTS AND NOT variant STREQUAL "host")
    list(JOIN FPCHAIN_VARIANTS ", " known)
    message(FATAL_ERROR "FPCHAIN_RUNTIME_VARIANTS names '${variant}', "
      "which is none of ${known}")
  endif()
endforeach()
message(STATUS "fpchain runtime variants: ${built}")

add_library(fpchain-runtime-static STATIC IMPORTED GLOBAL)
set_target_properties(fpchain-runtime-static PROPERTIES
  IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/lib/libfpchain.a"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
add_dependencies(fpchain-runtime-static fpchain-runtime-${FPCHAIN_HOST_VARIANT})

file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" include/*)
foreach(header IN LISTS headers)
  configure_file("${header}" "${PROJECT_BINARY_DIR}/${header}" COPYONLY)
endforeach()
install(DIRECTORY include/ DESTINATION include)
