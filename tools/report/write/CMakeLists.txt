find_package(ZLIB)
find_path(FPCHAIN_PROTOZERO_INCLUDE protozero/pbf_writer.hpp)
find_program(FPCHAIN_ESBUILD esbuild)
if(NOT (ZLIB_FOUND AND FPCHAIN_PROTOZERO_INCLUDE AND FPCHAIN_ESBUILD))
  message(FATAL_ERROR "fpchain report needs zlib1g-dev, libprotozero-dev and "
    "esbuild; run scripts/deps")
endif()

file(GLOB_RECURSE page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT Page.inc
  COMMAND "${FPCHAIN_ESBUILD}" "${CMAKE_CURRENT_SOURCE_DIR}/page/main.ts"
    --bundle --target=es2020 --minify-whitespace --log-level=warning
    --outfile=page.js
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/page"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake"
  DEPENDS ${page} Embed.cmake
  BYPRODUCTS page.js
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fpchain-report-write OBJECT ${sources} Page.inc)
target_include_directories(fpchain-report-write PRIVATE .. ../..
  "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(fpchain-report-write SYSTEM PRIVATE
  "${FPCHAIN_PROTOZERO_INCLUDE}")
target_link_libraries(fpchain-report-write PRIVATE fpchain-llvm-headers
  ZLIB::ZLIB)
# protozero's headers mention exceptions, though its writer throws none.
set_source_files_properties(Pprof.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(fpchain PRIVATE fpchain-report-write)
