execute_process(COMMAND "${FPCHAIN_CLANG}" -print-target-triple
  OUTPUT_VARIABLE host_triple OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

add_library(fpchain-driver STATIC
  Invocation.cpp Settings.cpp System.cpp Target.cpp Toolchain.cpp Unwinder.cpp)
target_include_directories(fpchain-driver PUBLIC ..)
target_link_libraries(fpchain-driver PUBLIC fpchain-targets)
target_compile_options(fpchain-driver PRIVATE -fno-exceptions)
target_compile_definitions(fpchain-driver PUBLIC
  FPCHAIN_CLANG="${FPCHAIN_CLANG}"
  FPCHAIN_HOST_TRIPLE="${host_triple}"
  FPCHAIN_LLVM_MAJOR="${FPCHAIN_LLVM_MAJOR}"
  FPCHAIN_PLUGIN_PATH="${FPCHAIN_PLUGIN_PATH}"
  FPCHAIN_VERSION="${PROJECT_VERSION}")

function(fpchain_add_driver name folder)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE fpchain-driver)
  # Loading libstdc++ would take longer than all that a driver does.
  target_link_options(${name} PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()

function(fpchain_add_link path target)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK ${target} "${PROJECT_BINARY_DIR}/${path}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${path}" DESTINATION ${folder})
endfunction()

fpchain_add_driver(fpchain-ld lib/fpchain linker/Linker.cpp
  linker/LinkInputs.cpp linker/LinkRuntime.cpp linker/LinkUnwinder.cpp
  linker/ScanObject.cpp)
target_link_libraries(fpchain-ld PRIVATE fpchain-formats)

# A program for each language, so that a link to one works under any name.
set(names fpchain-cc fpchain-c++ fpchain-flang)
set(languages C CXX Fortran)
add_library(fpchain-dialects OBJECT compiler/Ccache.cpp compiler/Dialect.cpp)
target_link_libraries(fpchain-dialects PRIVATE fpchain-driver)
foreach(name language IN ZIP_LISTS names languages)
  fpchain_add_driver(${name} bin compiler/Compiler.cpp)
  target_link_libraries(${name} PRIVATE fpchain-dialects)
  target_compile_definitions(${name} PRIVATE FPCHAIN_DRIVER_LANGUAGE=${language})
  add_dependencies(${name} fpchain-ld fpchain-plugin)
endforeach()

fpchain_add_driver(fpchain-rustc bin rustc/RustcWrapper.cpp rustc/RustcCommand.cpp)
add_dependencies(fpchain-rustc fpchain-cc)

configure_file(compiler/ccache-key.h
  "${PROJECT_BINARY_DIR}/lib/fpchain/ccache-key.h" COPYONLY)
install(FILES compiler/ccache-key.h DESTINATION lib/fpchain)
foreach(name fpchain.h fpchain)
  fpchain_add_link(lib/fpchain/include/${name} ../../../include/${name})
endforeach()
# For configure scripts that know a compiler by how its name begins, as OCaml's.
fpchain_add_link(bin/clang-fpchain fpchain-cc)
fpchain_add_link(bin/clang++-fpchain fpchain-c++)

function(fpchain_add_script name folder)
  configure_file(debian/${name} "${PROJECT_BINARY_DIR}/${folder}/${name}" COPYONLY)
  install(PROGRAMS debian/${name} DESTINATION ${folder})
endfunction()
fpchain_add_script(fpchain-buildpackage bin)
fpchain_add_script(debian-source lib/fpchain)
fpchain_add_script(stand-in.sh lib/fpchain)
