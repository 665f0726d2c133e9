# Each folder with a CMakeLists.txt holds programs that time one part of
# fpchain. cost/ has none: ./run builds what it measures by itself.
file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
