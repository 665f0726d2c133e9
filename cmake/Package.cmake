# `cpack --config build/CPackConfig.cmake` makes a .deb and a tarball.
install(FILES LICENSE DESTINATION share/doc/fpchain RENAME copyright)
install(FILES README.md DESTINATION share/doc/fpchain OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/fpchain OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The fpchain project")
set(CPACK_PACKAGE_VENDOR fpchain)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "guaranteed frame pointers for LLVM, with a stack walker and a profiler")
set(CPACK_PACKAGE_DESCRIPTION
  "An LLVM plugin and drop-in clang drivers that keep the frame-pointer chain
whole at every instruction, a runtime that walks it, a -p profiling mode, and
opt-ins for CMake, autoconf, Meson, pkg-config and cargo.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_PACKAGE_FILE_NAME
  "fpchain-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-linux")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

# dpkg-shlibdeps cannot read the other targets' runtimes, and knows nothing of
# the programs that the drivers run. A test compares this list with the files.
set(llvm ${FPCHAIN_LLVM_MAJOR})
string(REGEX MATCH "^[0-9]+\\.[0-9]+" series "${FPCHAIN_LLVM_VERSION}")
set(since "(>= 1:${series})")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${llvm} ${since}" "lld-${llvm} ${since}" "libllvm${llvm} ${since}"
  "libc6 (>= 2.36)" "libstdc++6 (>= 12)"
  libgcc-s1 liblzma5 libzstd1 zlib1g binutils)
find_library(FPCHAIN_LIBBPF bpf)
if(FPCHAIN_LIBBPF)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libbpf1")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS llvm-${llvm})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf, dpkg-dev, flang-${llvm}, llvm-${llvm}-dev")
foreach(arch IN LISTS FPCHAIN_ARCHS)
  if(NOT arch STREQUAL FPCHAIN_VARIANT_${FPCHAIN_HOST_VARIANT}_ARCH)
    string(REPLACE _ - triple ${FPCHAIN_ARCH_${arch}_TRIPLE})
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", g++-${triple}")
  endif()
endforeach()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
include(CPack)
