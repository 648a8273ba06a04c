include_guard(GLOBAL)
include(FindPackageHandleStandardArgs)

# stepscope_find_library(<imported target> HEADER <path> [LIBRARY <name>] [HINTS <prefix>...]
#                        {VERSION_MACROS <macro>... | VERSION_PKGCONFIG <module>})
#
# Implements the calling find module, for a package whose own CMake files are absent on some
# distributions or describe only its shared library. A static archive is preferred, so that the
# executable depends only on glibc. The version is the values of VERSION_MACROS in HEADER joined by
# dots, or the Version field of the pkg-config file that is installed beside the library.
function(stepscope_find_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY;VERSION_PKGCONFIG"
                        "HINTS;VERSION_MACROS")
  set(package ${CMAKE_FIND_PACKAGE_NAME})
  find_path(${package}_INCLUDE_DIR ${arg_HEADER} HINTS ${arg_HINTS} PATH_SUFFIXES include)
  set(required_variables ${package}_INCLUDE_DIR)
  if(arg_LIBRARY)
    find_library(${package}_LIBRARY NAMES lib${arg_LIBRARY}.a ${arg_LIBRARY})
    list(APPEND required_variables ${package}_LIBRARY)
  endif()

  set(version_lines)
  if(arg_VERSION_MACROS AND ${package}_INCLUDE_DIR)
    foreach(macro IN LISTS arg_VERSION_MACROS)
      file(STRINGS ${${package}_INCLUDE_DIR}/${arg_HEADER} line LIMIT_COUNT 1
           REGEX "^# *define +${macro}[ \t]")
      list(APPEND version_lines "${line}")
    endforeach()
  elseif(arg_VERSION_PKGCONFIG AND ${package}_LIBRARY)
    cmake_path(REPLACE_FILENAME ${package}_LIBRARY pkgconfig/${arg_VERSION_PKGCONFIG}.pc
               OUTPUT_VARIABLE pkgconfig_file)
    if(EXISTS ${pkgconfig_file})
      file(STRINGS ${pkgconfig_file} version_lines REGEX "^Version:")
    endif()
  endif()
  list(TRANSFORM version_lines REPLACE "^.*[ \t\"(]([0-9][0-9.]*).*$" "\\1")
  list(JOIN version_lines . version)

  find_package_handle_standard_args(${package} REQUIRED_VARS ${required_variables}
                                    VERSION_VAR version)
  if(${package}_FOUND AND NOT TARGET ${target})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${${package}_INCLUDE_DIR})
    target_link_libraries(${target} INTERFACE ${${package}_LIBRARY})
  endif()
  set(${package}_VERSION ${version})
  return(PROPAGATE ${package}_FOUND ${package}_VERSION)
endfunction()
