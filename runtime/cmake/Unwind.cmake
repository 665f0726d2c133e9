# The unwinder as ordinary libraries, built by CMake's own compiler. They need
# nothing else of fpchain's build, so a cross build may include just this file.
#
#   fpchain-formats   ELF, the code table, .eh_frame and EHABI
#   fpchain-unwind    those and the core, for every target
#   fpchain-python    the reader of CPython's frames
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH fpchain_runtime)
include("${fpchain_runtime}/formats/sources.cmake")
include("${fpchain_runtime}/unwind/sources.cmake")
include("${fpchain_runtime}/python/sources.cmake")

function(fpchain_unwinder_library name)
  list(TRANSFORM ARGN PREPEND "${fpchain_runtime}/")
  add_library(${name} STATIC ${ARGN})
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_include_directories(${name} PUBLIC
    "${fpchain_runtime}" "${fpchain_runtime}/include")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

fpchain_unwinder_library(fpchain-formats ${FPCHAIN_FORMATS_SOURCES})
file(GLOB fpchain_decoders CONFIGURE_DEPENDS RELATIVE "${fpchain_runtime}"
  "${fpchain_runtime}/arch/*/Code.cpp" "${fpchain_runtime}/arch/*/Decode.cpp")
fpchain_unwinder_library(fpchain-unwind ${FPCHAIN_UNWIND_SOURCES}
  ${fpchain_decoders} unwind/Published.cpp unwind/Rows.cpp unwind/Unwind.cpp)
target_link_libraries(fpchain-unwind PUBLIC fpchain-formats)
fpchain_unwinder_library(fpchain-python ${FPCHAIN_PYTHON_SOURCES})
target_link_libraries(fpchain-python PUBLIC fpchain-unwind)
