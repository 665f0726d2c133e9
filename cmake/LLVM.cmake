# Finds LLVM and defines:
#   FPCHAIN_LLVM_MAJOR     its major version
#   FPCHAIN_CLANG          its clang
#   fpchain-llvm-headers   its headers, and abi.h, with nothing linked
#
# Choose one with -DFPCHAIN_LLVM_MAJOR=N or -DFPCHAIN_LLVM_CONFIG=PROGRAM.
set(FPCHAIN_LLVM_DEFAULT 22)
set(FPCHAIN_LLVM_SUPPORTED 21 ${FPCHAIN_LLVM_DEFAULT})
list(JOIN FPCHAIN_LLVM_SUPPORTED " or " FPCHAIN_LLVM_CHOICES)

set(llvm_asked "${FPCHAIN_LLVM_MAJOR}")
if(NOT llvm_asked)
  set(FPCHAIN_LLVM_MAJOR ${FPCHAIN_LLVM_DEFAULT})
endif()
find_program(FPCHAIN_LLVM_CONFIG
  NAMES llvm-config-${FPCHAIN_LLVM_MAJOR} llvm-config)
if(NOT FPCHAIN_LLVM_CONFIG)
  message(FATAL_ERROR "fpchain needs LLVM ${FPCHAIN_LLVM_MAJOR}; "
    "run scripts/deps or set FPCHAIN_LLVM_CONFIG")
endif()

function(fpchain_ask_llvm variable)
  execute_process(COMMAND "${FPCHAIN_LLVM_CONFIG}" ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

fpchain_ask_llvm(FPCHAIN_LLVM_VERSION --version)
string(REGEX MATCH "^[0-9]+" FPCHAIN_LLVM_MAJOR "${FPCHAIN_LLVM_VERSION}")
if(NOT FPCHAIN_LLVM_MAJOR IN_LIST FPCHAIN_LLVM_SUPPORTED)
  message(FATAL_ERROR "fpchain needs LLVM ${FPCHAIN_LLVM_CHOICES}, but "
    "${FPCHAIN_LLVM_CONFIG} is ${FPCHAIN_LLVM_VERSION}; "
    "run scripts/deps or set FPCHAIN_LLVM_CONFIG")
elseif(llvm_asked AND NOT llvm_asked STREQUAL FPCHAIN_LLVM_MAJOR)
  message(FATAL_ERROR "FPCHAIN_LLVM_MAJOR is ${llvm_asked}, but "
    "${FPCHAIN_LLVM_CONFIG} is ${FPCHAIN_LLVM_VERSION}; set FPCHAIN_LLVM_CONFIG")
endif()
fpchain_ask_llvm(FPCHAIN_LLVM_BIN --bindir)
fpchain_ask_llvm(FPCHAIN_LLVM_LIB --libdir)
fpchain_ask_llvm(FPCHAIN_LLVM_INCLUDE --includedir)

set(FPCHAIN_CLANG "${FPCHAIN_LLVM_BIN}/clang")
if(NOT EXISTS "${FPCHAIN_CLANG}" OR
   NOT EXISTS "${FPCHAIN_LLVM_INCLUDE}/llvm/Pass.h")
  message(FATAL_ERROR "fpchain needs clang-${FPCHAIN_LLVM_MAJOR} and "
    "llvm-${FPCHAIN_LLVM_MAJOR}-dev; run scripts/deps")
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
