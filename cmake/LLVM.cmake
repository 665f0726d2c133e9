# Finds LLVM 22 and defines:
#   fpchain-llvm-headers   its headers, and abi.h, with nothing linked
#   FPCHAIN_CLANG          its clang
find_program(FPCHAIN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(NOT FPCHAIN_LLVM_CONFIG)
  message(FATAL_ERROR "fpchain needs LLVM 22; run scripts/deps")
endif()

function(fpchain_ask_llvm variable)
  execute_process(COMMAND "${FPCHAIN_LLVM_CONFIG}" ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

fpchain_ask_llvm(FPCHAIN_LLVM_VERSION --version)
if(NOT FPCHAIN_LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "fpchain needs LLVM 22, but ${FPCHAIN_LLVM_CONFIG} is "
    "${FPCHAIN_LLVM_VERSION}; run scripts/deps or set FPCHAIN_LLVM_CONFIG")
endif()
fpchain_ask_llvm(FPCHAIN_LLVM_BIN --bindir)
fpchain_ask_llvm(FPCHAIN_LLVM_LIB --libdir)
fpchain_ask_llvm(FPCHAIN_LLVM_INCLUDE --includedir)

set(FPCHAIN_CLANG "${FPCHAIN_LLVM_BIN}/clang")
if(NOT EXISTS "${FPCHAIN_CLANG}" OR
   NOT EXISTS "${FPCHAIN_LLVM_INCLUDE}/llvm/Pass.h")
  message(FATAL_ERROR "fpchain needs clang-22 and llvm-22-dev; run scripts/deps")
endif()

add_library(fpchain-llvm-headers INTERFACE)
target_include_directories(fpchain-llvm-headers SYSTEM INTERFACE
  "${FPCHAIN_LLVM_INCLUDE}")
target_include_directories(fpchain-llvm-headers INTERFACE
  "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_definitions(fpchain-llvm-headers INTERFACE
  FPCHAIN_VERSION="${PROJECT_VERSION}")
# rustc's LLVM has no RTTI.
target_compile_options(fpchain-llvm-headers INTERFACE
  -fno-exceptions -fno-rtti)
