# The C++ throw path, for a variant whose architecture has a Throw.S. Each of
# its two forms (throw/System.h) is an archive that needs nothing of libfpchain.
# Its namespace is renamed, so that a program can hold both.
#
# Uses the variables of fpchain_runtime_variant, and appends to `products`.
function(fpchain_throw_libraries)
  set(stubs arch/${the_ARCH}/Throw.S)
  if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${stubs}")
    return()
  endif()
  list(APPEND compile -Dfpchain=fpchain_cxx)
  set(root "${work}")

  macro(fpchain_throw_objects folder)
    set(work "${root}/${folder}")
    foreach(source ${ARGN})
      cmake_path(GET source FILENAME name)
      fpchain_runtime_object("${work}/${name}.o" "${source}")
      list(APPEND objects "${work}/${name}.o")
    endforeach()
  endmacro()

  set(objects "")
  fpchain_throw_objects(throw formats/Cfi.cpp formats/EhFrame.cpp
    formats/Elf.cpp formats/ElfSections.cpp throw/Lsda.cpp throw/Match.cpp
    throw/Modules.cpp throw/Search.cpp throw/Site.cpp)
  set(common ${objects})
  foreach(form export wrap)
    set(objects ${common})
    if(form STREQUAL wrap)
      list(APPEND compile -DFPCHAIN_WRAP)
    endif()
    fpchain_throw_objects(throw-${form} ${stubs} throw/Entries.cpp throw/System.cpp)
    set(archive "${out}/libfpchain-throw-${form}.a")
    add_custom_command(OUTPUT "${archive}"
      COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
      COMMAND "${FPCHAIN_LLVM_BIN}/llvm-ar" rcs "${archive}" ${objects}
      DEPENDS ${objects}
      COMMENT "Linking ${place}/libfpchain-throw-${form}.a" VERBATIM)
    list(APPEND products "${archive}")
  endforeach()
  set(products ${products} PARENT_SCOPE)
endfunction()
