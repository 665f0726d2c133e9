find_package(ZLIB)
find_library(FPCHAIN_ZSTD zstd)
find_path(FPCHAIN_ZSTD_INCLUDE zstd.h)
find_path(FPCHAIN_PROTOZERO_INCLUDE protozero/pbf_writer.hpp)
if(NOT (ZLIB_FOUND AND FPCHAIN_ZSTD AND FPCHAIN_ZSTD_INCLUDE AND
        FPCHAIN_PROTOZERO_INCLUDE))
  message(FATAL_ERROR "fpchain report needs zlib1g-dev, libzstd-dev and "
    "libprotozero-dev; run scripts/deps")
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

add_library(fpchain-report OBJECT
  # Reading
  PerfFile.cpp PerfReader.cpp Processes.cpp ProfileBuilder.cpp RecordStream.cpp
  TimeOrder.cpp
  # Naming
  Demangle.cpp ElfSymbols.cpp FileSearch.cpp ListedSymbols.cpp Symbolize.cpp
  Verdict.cpp
  # Writing
  CallTree.cpp Folded.cpp Html.cpp Pprof.cpp Text.cpp
  Console.cpp Profile.cpp Report.cpp)
target_include_directories(fpchain-report PRIVATE ..
  "${PROJECT_SOURCE_DIR}/runtime" "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(fpchain-report SYSTEM PRIVATE
  "${FPCHAIN_ZSTD_INCLUDE}" "${FPCHAIN_PROTOZERO_INCLUDE}")
target_link_libraries(fpchain-report PRIVATE fpchain-llvm-headers ZLIB::ZLIB
  "${FPCHAIN_ZSTD}")
# protozero's headers mention exceptions, though its writer throws none.
set_source_files_properties(Pprof.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(fpchain PRIVATE fpchain-report)
