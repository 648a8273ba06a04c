# Only the demo and the GPU tests need the CUDA language. Without nvcc, their programs are skipped.
if(STEPSCOPE_BUILD_CUDA_PROGRAMS AND NOT STEPSCOPE_SANITIZE)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    # nvcc rejects a host compiler that is newer than itself: 13.0 accepts GCC 15 at most.
    if(NOT DEFINED ENV{CUDAHOSTCXX})
      find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-11 g++-12 g++-13 g++-14 g++-15 g++)
    endif()
    # PTX only, which the driver compiles for the GPU that it finds.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "CUDA architectures")
    set(CMAKE_CUDA_STANDARD 17)
    enable_language(CUDA)
  else()
    message(STATUS "nvcc was not found: skipping the CUDA demo and the GPU test programs")
  endif()
endif()

function(stepscope_add_cuda_program name source)
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PRIVATE -O2)
  # A program that does not call the API must get the library only through injection.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  target_link_libraries(${name} PRIVATE stepscope ${CMAKE_DL_LIBS})
endfunction()
