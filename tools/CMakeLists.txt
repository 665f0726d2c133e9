add_executable(fpchain main.cpp)
target_include_directories(fpchain PRIVATE .)
target_link_libraries(fpchain PRIVATE fpchain-llvm-headers
  "${FPCHAIN_LLVM_LIB}/libLLVM.so")
set_target_properties(fpchain PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fpchain DESTINATION bin)

# Each folder adds its sources to the command.
foreach(part config link-check check record report)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
