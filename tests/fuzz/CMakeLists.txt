add_custom_target(fuzzers)

# Without STEPSCOPE_FUZZ, the fuzzer is compiled but not linked.
function(stepscope_add_fuzzer name)
  if(STEPSCOPE_FUZZ)
    add_executable(${name} ${name}.cc)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${name}.cc)
  endif()
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(fuzzers ${name})
endfunction()

stepscope_add_fuzzer(segment_fuzzer stepscope_cli utf8cpp::utf8cpp)
stepscope_add_fuzzer(kernel_name_fuzzer stepscope_types)
stepscope_add_fuzzer(annotation_fuzzer stepscope_nvtx)
