add_executable(fpchain-rustc RustcWrapper.cpp)
target_link_libraries(fpchain-rustc PRIVATE fpchain-driver)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" llvm_series "${FPCHAIN_LLVM_VERSION}")
target_compile_definitions(fpchain-rustc PRIVATE
  FPCHAIN_LLVM_SERIES="${llvm_series}" FPCHAIN_VERSION="${PROJECT_VERSION}")
add_dependencies(fpchain-rustc fpchain-cc)
install(TARGETS fpchain-rustc DESTINATION bin)
