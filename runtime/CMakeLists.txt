# libfpchain is compiled by LLVM's clang with the plugin, whatever compiler
# builds the rest, once for each variant whose sysroot is installed.
#
# Targets:
#   fpchain-runtime           every variant
#   fpchain-runtime-VARIANT   one
#   fpchain-runtime-static    the host's libfpchain.a, for target_link_libraries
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
#   FPCHAIN_RUNTIME_SOURCES_<arch>   for x86_64, i386, aarch64 or arm
#   FPCHAIN_RUNTIME_OBJECTS          each left as NAME.o beside the libraries
file(GLOB parts CONFIGURE_DEPENDS */sources.cmake)
foreach(part IN LISTS parts)
  include("${part}")
endforeach()

add_custom_target(fpchain-runtime ALL)
set(known "")
set(built "")
set(armv7 -march=armv7-a)
fpchain_runtime_variant(x86_64 ARCH x86_64 TRIPLE x86_64-linux-gnu
  LAYOUT X86_64 FLAGS -fcf-protection -fno-plt)
fpchain_runtime_variant(i386 ARCH i386 TRIPLE i686-linux-gnu
  LAYOUT I386 FLAGS -fno-plt)
fpchain_runtime_variant(aarch64 ARCH aarch64 TRIPLE aarch64-linux-gnu
  LAYOUT AARCH64 FLAGS -mbranch-protection=bti -mno-outline-atomics -fno-plt)
fpchain_runtime_variant(arm-apcs ARCH arm TRIPLE arm-linux-gnueabihf
  LAYOUT ARM_APCS RECORD apcs FLAGS ${armv7} -marm)
fpchain_runtime_variant(arm-aapcs ARCH arm TRIPLE arm-linux-gnueabihf
  LAYOUT ARM_AAPCS RECORD aapcs FLAGS ${armv7} -marm)
fpchain_runtime_variant(arm-r7 ARCH arm TRIPLE arm-linux-gnueabihf
  LAYOUT ARM_R7 RECORD r7 FLAGS ${armv7} -mthumb)

foreach(variant IN LISTS FPCHAIN_RUNTIME_VARIANTS)
  if(NOT variant IN_LIST known AND NOT variant STREQUAL "host")
    list(JOIN known ", " known)
    message(FATAL_ERROR "FPCHAIN_RUNTIME_VARIANTS names '${variant}', "
      "which is none of ${known}")
  endif()
endforeach()
if(NOT FPCHAIN_HOST_VARIANT IN_LIST built)
  message(FATAL_ERROR "fpchain has no runtime for ${CMAKE_SYSTEM_PROCESSOR}")
endif()
message(STATUS "fpchain runtime variants: ${built}")
set(FPCHAIN_HOST_VARIANT "${FPCHAIN_HOST_VARIANT}" PARENT_SCOPE)
set(FPCHAIN_HOST_VARIANT "${FPCHAIN_HOST_VARIANT}" PARENT_SCOPE)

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
