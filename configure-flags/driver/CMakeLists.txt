execute_process(COMMAND "${FPCHAIN_CLANG}" -print-target-triple
  OUTPUT_VARIABLE host_triple OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[0-9]+" llvm_major "${FPCHAIN_LLVM_VERSION}")

add_library(fpchain-driver STATIC
  Ccache.cpp Invocation.cpp Settings.cpp System.cpp Target.cpp)
target_include_directories(fpchain-driver PUBLIC ..)
target_link_libraries(fpchain-driver PUBLIC fpchain-targets)
target_compile_options(fpchain-driver PRIVATE -fno-exceptions)
target_compile_definitions(fpchain-driver PUBLIC
  FPCHAIN_CLANG="${FPCHAIN_CLANG}"
  FPCHAIN_HOST_TRIPLE="${host_triple}"
  FPCHAIN_LLVM_MAJOR="${llvm_major}"
  FPCHAIN_PLUGIN_PATH="${FPCHAIN_PLUGIN_PATH}")

set(private "${PROJECT_BINARY_DIR}/lib/fpchain")
add_executable(fpchain-ld
  Linker.cpp LinkInputs.cpp LinkRuntime.cpp ScanObject.cpp)
set_target_properties(fpchain-ld PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${private}")
# Two programs, so that a link to either works under any name.
add_executable(fpchain-cc Compiler.cpp)
add_executable(fpchain-c++ Compiler.cpp)
target_compile_definitions(fpchain-cc PRIVATE FPCHAIN_DRIVER_IS_CXX=0)
target_compile_definitions(fpchain-c++ PRIVATE FPCHAIN_DRIVER_IS_CXX=1)
add_dependencies(fpchain-cc fpchain-ld fpchain-plugin)
add_dependencies(fpchain-c++ fpchain-ld fpchain-plugin)
foreach(program fpchain-cc fpchain-c++ fpchain-ld)
  target_link_libraries(${program} PRIVATE fpchain-driver)
  # Loading libstdc++ would take longer than all that a driver does.
  target_link_options(${program} PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endforeach()

configure_file(ccache-key.h "${private}/ccache-key.h" COPYONLY)
file(MAKE_DIRECTORY "${private}/include")
foreach(name fpchain.h fpchain)
  file(CREATE_LINK ../../../include/${name} "${private}/include/${name}"
    SYMBOLIC)
endforeach()

# For configure scripts that know a compiler by how its name begins, as OCaml's.
set(bin "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
file(MAKE_DIRECTORY "${bin}")
file(CREATE_LINK fpchain-cc "${bin}/clang-fpchain" SYMBOLIC)
file(CREATE_LINK fpchain-c++ "${bin}/clang++-fpchain" SYMBOLIC)

install(TARGETS fpchain-cc fpchain-c++ DESTINATION bin)
install(FILES "${bin}/clang-fpchain" "${bin}/clang++-fpchain" DESTINATION bin)
install(TARGETS fpchain-ld DESTINATION lib/fpchain)
install(FILES ccache-key.h DESTINATION lib/fpchain)
install(DIRECTORY "${private}/include" DESTINATION lib/fpchain)
