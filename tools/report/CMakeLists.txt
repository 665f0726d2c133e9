find_library(FPCHAIN_ZSTD zstd)
find_path(FPCHAIN_ZSTD_INCLUDE zstd.h)
if(NOT (FPCHAIN_ZSTD AND FPCHAIN_ZSTD_INCLUDE))
  message(FATAL_ERROR "fpchain report needs libzstd-dev; run scripts/deps")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp read/*.cpp names/*.cpp mend/*.cpp)
add_library(fpchain-report OBJECT ${sources})
target_include_directories(fpchain-report PRIVATE . ..
  "${PROJECT_SOURCE_DIR}/runtime")
target_include_directories(fpchain-report SYSTEM PRIVATE
  "${FPCHAIN_ZSTD_INCLUDE}")
target_link_libraries(fpchain-report PRIVATE fpchain-support fpchain-check
  fpchain-process "${FPCHAIN_ZSTD}")
target_link_libraries(fpchain PRIVATE fpchain-report)

add_subdirectory(write)
