cmake_minimum_required(VERSION 4.4)
project(stepscope VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A Prometheus exporter for GPU training jobs")

option(STEPSCOPE_BUILD_TESTS "Build the tests, the benchmarks and the demo" ON)
option(STEPSCOPE_BUILD_CUDA_PROGRAMS "Build the CUDA demo and GPU tests if nvcc is found" ON)
option(STEPSCOPE_FUZZ "Instrument all targets for libFuzzer; requires Clang" OFF)
set(STEPSCOPE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(STEPSCOPE_MIN_GCC_VERSION 16 CACHE STRING "The oldest GCC to accept; at least 13")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# The build directory can be copied to another machine.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(common)
add_subdirectory(collectors)
add_subdirectory(config)
add_subdirectory(exporter)
include(cmake/install.cmake)
include(cmake/packages.cmake)

if(STEPSCOPE_BUILD_TESTS)
  enable_testing()
  include(cmake/cuda_programs.cmake)
  add_subdirectory(examples/demo)
  add_subdirectory(tests)
endif()
