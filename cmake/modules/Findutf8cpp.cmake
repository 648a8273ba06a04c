# Defines utf8cpp::utf8cpp, for #include <utf8cpp/utf8/...>. The package's own CMake files supply
# only the version, because the target's name and include directory differ between versions 3 and 4.
include(FindPackageHandleStandardArgs)

find_package(utf8cpp CONFIG QUIET)
find_path(utf8cpp_INCLUDE_DIR utf8cpp/utf8/core.h)
find_package_handle_standard_args(utf8cpp REQUIRED_VARS utf8cpp_INCLUDE_DIR utf8cpp_VERSION
                                  VERSION_VAR utf8cpp_VERSION)
if(utf8cpp_FOUND)
  if(NOT TARGET utf8cpp::utf8cpp)
    add_library(utf8cpp::utf8cpp INTERFACE IMPORTED)
  endif()
  target_include_directories(utf8cpp::utf8cpp INTERFACE ${utf8cpp_INCLUDE_DIR})
endif()
