# The recorder without its `signal` engine, as a library and as a static
# program. Nothing here may use LLVM. static/CMakeLists.txt includes this too.
set(here "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB sources CONFIGURE_DEPENDS "${here}/*.cpp" "${here}/events/*.cpp"
  "${here}/copy/*.cpp" "${here}/stop/*.cpp" "${here}/offcpu/*.cpp"
  "${here}/probe/*.cpp" "${here}/probe/arch/*.cpp")
list(REMOVE_ITEM sources "${here}/Command.cpp")
add_library(fpchain-recorder STATIC ${sources})
target_link_libraries(fpchain-recorder PUBLIC fpchain-process fpchain-options)
include("${here}/bpf/Bpf.cmake")

add_executable(fpchain-record "${here}/static/Main.cpp")
target_link_libraries(fpchain-record PRIVATE fpchain-recorder)
fpchain_link_bpf(fpchain-record ${FPCHAIN_LIBBPF_ARCHIVES})
target_link_options(fpchain-record PRIVATE -static -Wl,--gc-sections)
install(TARGETS fpchain-record DESTINATION bin)
