# Puts a file into the build tree and into the install, at the same place.
# A name that ends in .in is a template.
function(fpchain_provide source folder)
  cmake_path(GET source FILENAME name)
  set(mode COPYONLY)
  if(name MATCHES "^(.*)\\.in$")
    set(name "${CMAKE_MATCH_1}")
    set(mode @ONLY)
  endif()
  configure_file("${source}" "${PROJECT_BINARY_DIR}/${folder}/${name}" ${mode})
  install(FILES "${PROJECT_BINARY_DIR}/${folder}/${name}" DESTINATION ${folder})
endfunction()

# The package holds these columns of the table of targets.
foreach(column SPELLINGS BITS OTHER_WIDTH)
  foreach(arch IN LISTS FPCHAIN_ARCHS)
    list(APPEND all_${column} "${FPCHAIN_ARCH_${arch}_${column}}")
  endforeach()
endforeach()

include(CMakePackageConfigHelpers)
# The package serves targets of any pointer size.
write_basic_package_version_file(fpchainConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
foreach(file "${CMAKE_CURRENT_BINARY_DIR}/fpchainConfigVersion.cmake"
    cmake/fpchainConfig.cmake.in cmake/fpchainEnable.cmake
    cmake/fpchainLanguages.cmake.in cmake/fpchainProject.cmake)
  fpchain_provide("${file}" lib/cmake/fpchain)
endforeach()
fpchain_provide(autoconf/fpchain.m4 share/aclocal)
fpchain_provide(meson/fpchain.ini share/meson/native)
fpchain_provide(pkg-config/fpchain.pc.in lib/pkgconfig)
fpchain_provide(pkg-config/fpchain-runtime.pc.in lib/pkgconfig)
file(STRINGS ../runtime/throw/Functions.def throw_wraps REGEX "^FPCHAIN_THROW")
list(TRANSFORM throw_wraps REPLACE "^.*, (.*)\\)$" "--wrap=\\1")
list(JOIN throw_wraps "," throw_wraps)
fpchain_provide(pkg-config/fpchain-throw.pc.in lib/pkgconfig)
fpchain_provide(../llvm-pass/Embed/include/fpchain/llvm.h include/fpchain)

# A project that fetches fpchain uses the package in our build tree, where the
# files that it names are yet to be built.
set(FPCHAIN_IS_IN_BUILD ON)
include("${PROJECT_BINARY_DIR}/lib/cmake/fpchain/fpchainConfig.cmake")
add_dependencies(fpchain::runtime fpchain-runtime)
add_dependencies(fpchain::llvm fpchain-llvm)
