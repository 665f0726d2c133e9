# The stacks must come from fpchain's own compiler, so these are custom commands.
set(here "${CMAKE_CURRENT_SOURCE_DIR}")
set(cc "${PROJECT_BINARY_DIR}/bin/fpchain-cc" -O2 ${FPCHAIN_WARNINGS})
set(cxx "${PROJECT_BINARY_DIR}/bin/fpchain-c++" -O2 ${FPCHAIN_WARNINGS})
set(program "${PROJECT_BINARY_DIR}/bin/walk-benchmark")

add_custom_command(OUTPUT libforeign.so DEPENDS Stack.c Stack.h VERBATIM
  COMMAND "${FPCHAIN_CLANG}" -O2 -fomit-frame-pointer -shared -fPIC -DFOREIGN
    "${here}/Stack.c" -o libforeign.so)
add_custom_command(OUTPUT Stack.o DEPENDS Stack.c Stack.h fpchain-plugin VERBATIM
  COMMAND ${cc} -c "${here}/Stack.c" -o Stack.o)
add_custom_command(OUTPUT Walk.o DEPENDS Walk.cpp Stack.h fpchain-plugin VERBATIM
  COMMAND ${cxx} -std=c++17 -c "${here}/Walk.cpp" -o Walk.o)
add_custom_command(OUTPUT "${program}" VERBATIM
  DEPENDS Walk.o Stack.o libforeign.so "${PROJECT_BINARY_DIR}/lib/libfpchain.a"
  COMMAND ${cxx} Walk.o Stack.o -L. -lforeign
    "-Wl,-rpath,${CMAKE_CURRENT_BINARY_DIR}" -lbenchmark -labsl_stacktrace
    -lunwind -o "${program}")
add_custom_target(benchmark-walk ALL DEPENDS "${program}")
add_dependencies(benchmark-walk fpchain-cc fpchain-c++
  fpchain-runtime-${FPCHAIN_HOST_VARIANT})
