# The compiler requirements, and the flags of every target.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS STEPSCOPE_MIN_GCC_VERSION)
  message(FATAL_ERROR "GCC ${STEPSCOPE_MIN_GCC_VERSION} or later is required, but "
                      "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Set CC and CXX, or "
                      "use the gcc13 preset, which accepts GCC 13 and later.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The presets define one more build type, Development, whose flags omit NDEBUG.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers
          -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

if(STEPSCOPE_FUZZ)
  set(STEPSCOPE_SANITIZE address,undefined)
  list(APPEND flags -fsanitize=fuzzer-no-link)
endif()
if(STEPSCOPE_SANITIZE)
  list(APPEND flags -g1 -fsanitize=${STEPSCOPE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${STEPSCOPE_SANITIZE})
  # The GPU function table serves CUDA and HIP, so its signatures have void* for their handle types.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND flags -fno-sanitize=function)
  endif()
else()
  # A static libstdc++ can contain 10 MB of debug information. Symbol names are kept.
  add_link_options($<$<CONFIG:Development,Release,MinSizeRel>:LINKER:--strip-debug>)
endif()

# GCC 16.2 miscompiles C++23's lifetime extension for a temporary that the initializer of a
# range-based for loop creates conditionally: it destroys an object that was never constructed.
# The code cannot rely on the extension in any case, because GCC 13 lacks it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-range-for-ext-temps>)
endif()

# Clang defaults to the distribution's libstdc++, which may predate C++23. Use that of a newer GCC.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  find_program(STEPSCOPE_GXX NAMES g++-16 g++ REQUIRED DOC "The GCC whose libstdc++ Clang uses")
  foreach(archive libgcc libstdc++)
    execute_process(COMMAND ${STEPSCOPE_GXX} -print-file-name=${archive}.a OUTPUT_VARIABLE path
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    cmake_path(GET path PARENT_PATH ${archive}_directory)
  endforeach()
  list(APPEND flags --gcc-install-dir=${libgcc_directory})
  add_link_options(--gcc-install-dir=${libgcc_directory} -L${libstdc++_directory} -static-libstdc++)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")

# Links the C++ runtime into `target` and exports none of it, so that the target runs with an older
# system libstdc++ and does not interpose on the libstdc++ of a process that loads it.
function(stepscope_link_static_runtime target)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
endfunction()

# stepscope_limit_optimization(<source>...)
# For code that is slow to optimize and not on a hot path: -O1 in a release, and otherwise -O0.
function(stepscope_limit_optimization)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<IF:$<CONFIG:Release>,-O1,-O0>)
endfunction()
