add_executable(fpchain main.cpp)
target_include_directories(fpchain PRIVATE .)
target_link_libraries(fpchain PRIVATE fpchain-llvm-headers
  "${FPCHAIN_LLVM_LIB}/libLLVM.so")
set_target_properties(fpchain PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fpchain DESTINATION bin)

# Each folder adds its sources to the command.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
foreach(folder IN LISTS folders)
  add_subdirectory("${folder}")
endforeach()
