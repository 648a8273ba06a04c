find_package(benchmark 1.7 CONFIG REQUIRED)
find_package(GTest 1.12 CONFIG REQUIRED)

# Adds a library for CUDA_INJECTION64_PATH, built from <name>.cc.
function(stepscope_add_injection_library name)
  add_library(${name} MODULE ${name}.cc)
  target_link_libraries(${name} PRIVATE stepscope_runtime)
  stepscope_link_static_runtime(${name})
endfunction()

add_subdirectory(unit)
add_subdirectory(support)
add_subdirectory(compatibility)
add_subdirectory(fuzz)
add_subdirectory(gpu)
add_subdirectory(fakes)
add_subdirectory(deploy)
add_subdirectory(benchmark)
