include(GoogleTest)

add_custom_target(unit_tests)

# stepscope_add_unit_tests(<target> SOURCES <file>... LIBRARIES <target>...)
function(stepscope_add_unit_tests target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  # Not in bin/, which is copied to GPU machines.
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
  # Optimizing the test macros doubles the build time and checks nothing more.
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE STEPSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  add_dependencies(unit_tests ${target})
endfunction()

add_subdirectory(common)
add_subdirectory(config)
add_subdirectory(exporter)
add_subdirectory(collectors/core)
add_subdirectory(collectors/platform)
add_subdirectory(collectors/sources)
add_subdirectory(collectors/runtime)
