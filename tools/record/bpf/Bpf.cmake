# Gives a program the bpf engine if this build can have it, or else a stand-in.
find_path(FPCHAIN_LIBBPF_INCLUDE bpf/libbpf.h)
find_library(FPCHAIN_LIBBPF bpf)
# A static program needs archives of libbpf and of all that it uses.
foreach(name bpf elf z)
  find_library(FPCHAIN_ARCHIVE_${name} lib${name}.a)
endforeach()
set(FPCHAIN_LIBBPF_ARCHIVES
  ${FPCHAIN_ARCHIVE_bpf} ${FPCHAIN_ARCHIVE_elf} ${FPCHAIN_ARCHIVE_z})
# Only a newer libelf uses this.
find_library(FPCHAIN_ARCHIVE_zstd libzstd.a)
if(FPCHAIN_ARCHIVE_zstd)
  list(APPEND FPCHAIN_LIBBPF_ARCHIVES ${FPCHAIN_ARCHIVE_zstd})
endif()
if(NOT FPCHAIN_CLANG)
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/../../../scripts/llvm-version"
    OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_program(FPCHAIN_CLANG NAMES clang-${llvm} clang)
endif()
option(FPCHAIN_BPF "Build the bpf engine, if libbpf and clang are there" ON)

set(bpf "${CMAKE_CURRENT_LIST_DIR}")
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -dumpmachine
  OUTPUT_VARIABLE triple)
if(FPCHAIN_BPF AND FPCHAIN_LIBBPF_INCLUDE AND FPCHAIN_LIBBPF AND FPCHAIN_CLANG
   AND triple MATCHES "^(x86_64|aarch64)-")
  # One object serves both architectures, so the host's headers will do.
  set(walker "${CMAKE_CURRENT_BINARY_DIR}/Walker.o")
  cmake_host_system_information(RESULT host QUERY OS_PLATFORM)
  add_custom_command(OUTPUT "${walker}"
    COMMAND "${FPCHAIN_CLANG}" --target=bpfel -mcpu=v3 -O2 -g -ffreestanding
      -Wall "-I${bpf}/../.." "-I${bpf}/../../../runtime"
      "-I${bpf}/../../../runtime/include" -idirafter "${FPCHAIN_LIBBPF_INCLUDE}"
      -idirafter /usr/include/${host}-linux-gnu -MD -MF "${walker}.d"
      -c "${bpf}/kernel/Walker.c" -o "${walker}"
    DEPENDS "${bpf}/kernel/Walker.c" DEPFILE "${walker}.d"
    COMMENT "Building the eBPF walker" VERBATIM)
  set(sources Bpf.cpp Encode.cpp Follower.cpp Modules.cpp Object.cpp
    Program.cpp Table.cpp)
  list(TRANSFORM sources PREPEND "${bpf}/")
  add_library(fpchain-bpf OBJECT ${sources})
  set_source_files_properties("${bpf}/Object.cpp" PROPERTIES
    OBJECT_DEPENDS "${walker}"
    COMPILE_DEFINITIONS "FPCHAIN_WALKER_OBJECT=\"${walker}\"")
  target_include_directories(fpchain-bpf SYSTEM PRIVATE
    "${FPCHAIN_LIBBPF_INCLUDE}")
  target_link_libraries(fpchain-bpf PRIVATE fpchain-process)
else()
  message(STATUS "fpchain record will have no bpf engine")
endif()

add_library(fpchain-no-bpf OBJECT "${bpf}/Absent.cpp")
target_link_libraries(fpchain-no-bpf PRIVATE fpchain-process)

# The rest of the arguments are the libraries that it needs.
function(fpchain_link_bpf program)
  if(TARGET fpchain-bpf AND NOT ARGN MATCHES NOTFOUND)
    target_link_libraries(${program} PRIVATE fpchain-bpf ${ARGN})
  else()
    target_link_libraries(${program} PRIVATE fpchain-no-bpf)
  endif()
endfunction()
