# Reads runtime/targets.def, which describes each column, and defines:
#   FPCHAIN_ARCHS, FPCHAIN_VARIANTS   the names of the rows
#   FPCHAIN_ARCH_<name>_<COLUMN>      for example FPCHAIN_ARCH_i386_TRIPLE
#   FPCHAIN_VARIANT_<name>_<COLUMN>   FLAGS is a list
#   FPCHAIN_HOST_VARIANT              the default one of this machine
#   fpchain-targets                   a library to link, for TargetTable.h
set(FPCHAIN_TARGET_TABLE "${PROJECT_SOURCE_DIR}/runtime/targets.def")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${FPCHAIN_TARGET_TABLE}")

# The table's own #define names the columns of `macro`.
function(fpchain_read_targets macro)
  file(READ "${FPCHAIN_TARGET_TABLE}" table)
  string(REGEX MATCH "#define ${macro}\\(NAME, ([^)]*)" columns "${table}")
  string(REPLACE ", " ";" columns "${CMAKE_MATCH_1}")
  set(text "\"[^\"]*\"")
  string(REGEX MATCHALL "\n${macro}\\((${text}|[^\")])*" rows "${table}")
  set(names "")
  foreach(row IN LISTS rows)
    string(REGEX MATCHALL "${text}|[A-Za-z0-9_]+" values "${row}")
    list(POP_FRONT values macro name)
    string(REPLACE "\"" "" name "${name}")
    list(APPEND names ${name})
    foreach(column value IN ZIP_LISTS columns values)
      string(REPLACE "\"" "" value "${value}")
      separate_arguments(value)
      set(${macro}_${name}_${column} "${value}" PARENT_SCOPE)
    endforeach()
  endforeach()
  set(${macro}S "${names}" PARENT_SCOPE)
endfunction()
fpchain_read_targets(FPCHAIN_ARCH)
fpchain_read_targets(FPCHAIN_VARIANT)

foreach(variant IN LISTS FPCHAIN_VARIANTS)
  set(arch ${FPCHAIN_VARIANT_${variant}_ARCH})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(${FPCHAIN_ARCH_${arch}_SPELLINGS})$")
    set(FPCHAIN_HOST_VARIANT ${variant})
    break()
  endif()
endforeach()
if(NOT FPCHAIN_HOST_VARIANT)
  message(FATAL_ERROR "fpchain has no runtime for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

add_library(fpchain-targets INTERFACE)
target_include_directories(fpchain-targets INTERFACE
  "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_definitions(fpchain-targets INTERFACE
  FPCHAIN_HOST_VARIANT="${FPCHAIN_HOST_VARIANT}")
