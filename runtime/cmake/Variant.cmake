# The rules that build one variant of the runtime. CMake has one compiler for a
# language, so they are custom commands.

# Whether clang finds C++ headers and start files for a triple.
function(fpchain_has_sysroot result triple)
  execute_process(COMMAND "${FPCHAIN_CLANG}" --target=${triple}
    -print-file-name=libstdc++.a
    OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  # For i686, clang falls back on the host's 64-bit GCC.
  if(IS_ABSOLUTE "${library}" AND library MATCHES "${triple}|/32/")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Uses `compile`, `stamp` and `environment` of fpchain_runtime_variant. ccache
# does not see a pass plugin, so the stamp goes into its hash.
function(fpchain_runtime_object object source)
  cmake_path(GET object PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  set(language -std=c++17 -fno-exceptions -fno-rtti -fno-threadsafe-statics)
  if(NOT source MATCHES "\\.cpp$")
    set(language -Wno-unused-command-line-argument)
  endif()
  cmake_path(GET object FILENAME name)
  set(depfile "${work}/${source}.d")
  cmake_path(GET depfile PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${object}"
    COMMAND ${environment} "CCACHE_EXTRAFILES=${stamp}"
      ${CMAKE_CXX_COMPILER_LAUNCHER} ${compile} ${language}
      -MD -MF "${depfile}" -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
      -o "${object}"
    DEPENDS "${source}" "${stamp}" DEPFILE "${depfile}"
    COMMENT "Building ${variant} runtime object ${name}" VERBATIM)
endfunction()

# Appends a variant of targets.def to `built`, if it is wanted and can be.
function(fpchain_runtime_variant variant)
  foreach(column ARCH LAYOUT RECORD FLAGS)
    set(the_${column} "${FPCHAIN_VARIANT_${variant}_${column}}")
  endforeach()
  set(the_TRIPLE ${FPCHAIN_ARCH_${the_ARCH}_TRIPLE})
  set(place lib)
  if(NOT variant STREQUAL FPCHAIN_HOST_VARIANT)
    set(place lib/fpchain/${variant})
    if(FPCHAIN_RUNTIME_VARIANTS AND NOT variant IN_LIST FPCHAIN_RUNTIME_VARIANTS)
      return()
    endif()
    fpchain_has_sysroot(found ${the_TRIPLE})
    if(NOT found)
      if(FPCHAIN_RUNTIME_VARIANTS)
        string(REPLACE _ - package "g++-${the_TRIPLE}")
        message(FATAL_ERROR "the ${variant} runtime needs the package ${package}")
      endif()
      return()
    endif()
  endif()
  set(built ${built} ${variant} PARENT_SCOPE)

  set(out "${PROJECT_BINARY_DIR}/${place}")
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${variant}")
  file(MAKE_DIRECTORY "${out}" "${work}")
  set(plugin "${PROJECT_BINARY_DIR}/${FPCHAIN_PLUGIN_PATH}")
  set(options -fpchain-frames=all)
  if(the_RECORD)
    string(APPEND options " -fpchain-arm-record=${the_RECORD}")
  endif()
  set(environment "${CMAKE_COMMAND}" -E env "FPCHAIN_PLUGIN_FLAGS=${options}")
  set(clang "${FPCHAIN_CLANG}" --target=${the_TRIPLE} ${the_FLAGS})
  # -fno-builtin keeps loops from becoming calls of memset, which a signal
  # handler could be the first to bind.
  set(compile ${clang} "-fpass-plugin=${plugin}" -O2 -fPIC -fno-builtin
    -fno-omit-frame-pointer -fasynchronous-unwind-tables -fno-stack-protector
    -ftls-model=initial-exec -fvisibility=hidden -ffunction-sections
    -fdata-sections ${FPCHAIN_WARNINGS}
    -DFPCHAIN_RUNTIME_LAYOUT=FPCHAIN_LAYOUT_${the_LAYOUT}
    "-I${CMAKE_CURRENT_SOURCE_DIR}/include" "-I${CMAKE_CURRENT_SOURCE_DIR}"
    "-I${CMAKE_CURRENT_SOURCE_DIR}/arch/${the_ARCH}")

  set(stamp "${plugin}")
  if(FPCHAIN_RUNTIME_QUICK_REBUILD)
    set(stamp "${work}/sample.s")
    set(sample "${CMAKE_CURRENT_SOURCE_DIR}/cmake/sample.c")
    add_custom_command(OUTPUT "${stamp}"
      COMMAND ${environment} ${compile} -S "${sample}" -o "${stamp}.new"
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${stamp}.new" "${stamp}"
      DEPENDS fpchain-plugin "${sample}"
      COMMENT "Sampling the plugin's ${variant} code" VERBATIM)
  endif()

  set(objects "")
  foreach(source IN LISTS
      FPCHAIN_RUNTIME_SOURCES FPCHAIN_RUNTIME_SOURCES_${the_ARCH})
    # An archive knows its members by their base names.
    string(REPLACE / - name "${source}")
    fpchain_runtime_object("${work}/${name}.o" "${source}")
    list(APPEND objects "${work}/${name}.o")
  endforeach()
  set(archive "${out}/libfpchain.a")
  set(shared "${out}/libfpchain.so")
  set(products "${archive}" "${shared}.0")
  foreach(source IN LISTS FPCHAIN_RUNTIME_OBJECTS)
    cmake_path(GET source STEM name)
    fpchain_runtime_object("${out}/${name}.o" "${source}")
    list(APPEND products "${out}/${name}.o")
  endforeach()

  add_custom_command(OUTPUT "${archive}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
    COMMAND "${FPCHAIN_LLVM_BIN}/llvm-ar" rcs "${archive}" ${objects}
    DEPENDS ${objects} COMMENT "Linking ${place}/libfpchain.a" VERBATIM)
  add_custom_command(OUTPUT "${shared}.0" BYPRODUCTS "${shared}"
    COMMAND ${clang} -shared -fuse-ld=lld -Wl,-soname,libfpchain.so.0
      -Wl,-z,now,-z,defs,-z,nodelete,-Bsymbolic-functions,--gc-sections,--build-id
      ${objects} -o "${shared}.0"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink libfpchain.so.0 "${shared}"
    DEPENDS ${objects} COMMENT "Linking ${place}/libfpchain.so" VERBATIM)
  # What `fpchain record` preloads, and what a library built with -p needs.
  set(starter "${out}/libfpchain-profile.so")
  list(APPEND products "${starter}")
  add_custom_command(OUTPUT "${starter}"
    COMMAND ${clang} -shared -fuse-ld=lld -Wl,-soname,libfpchain-profile.so
      -Wl,-z,now,-z,defs,-z,nodelete,--gc-sections,--build-id -Wl,-rpath,$ORIGIN
      "${out}/fpchain-profile.o" "${shared}.0" -o "${starter}"
    DEPENDS "${out}/fpchain-profile.o" "${shared}.0"
    COMMENT "Linking ${place}/libfpchain-profile.so" VERBATIM)
  fpchain_throw_libraries()
  add_custom_target(fpchain-runtime-${variant} DEPENDS ${products})
  add_dependencies(fpchain-runtime-${variant} fpchain-plugin)
  add_dependencies(fpchain-runtime fpchain-runtime-${variant})
  install(FILES ${products} "${shared}" DESTINATION ${place})
endfunction()
