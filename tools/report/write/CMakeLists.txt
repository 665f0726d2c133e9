find_package(ZLIB)
find_path(FPCHAIN_PROTOZERO_INCLUDE protozero/pbf_writer.hpp)
if(NOT (ZLIB_FOUND AND FPCHAIN_PROTOZERO_INCLUDE))
  message(FATAL_ERROR "fpchain report needs zlib1g-dev and libprotozero-dev; "
    "run scripts/deps")
endif()

# The flame graph's page becomes one string in the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  page/graph.html page/graph.css page/graph.js)
file(READ page/graph.css STYLE)
file(READ page/graph.js SCRIPT)
file(READ page/graph.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT Page.inc @ONLY
  CONTENT "static const char Page[] = R\"page(@page@)page\";\n")

add_library(fpchain-report-write OBJECT
  CallTree.cpp Folded.cpp Html.cpp Pprof.cpp Text.cpp)
target_include_directories(fpchain-report-write PRIVATE .. ../..
  "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(fpchain-report-write SYSTEM PRIVATE
  "${FPCHAIN_PROTOZERO_INCLUDE}")
target_link_libraries(fpchain-report-write PRIVATE fpchain-llvm-headers
  ZLIB::ZLIB)
# protozero's headers mention exceptions, though its writer throws none.
set_source_files_properties(Pprof.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(fpchain PRIVATE fpchain-report-write)
