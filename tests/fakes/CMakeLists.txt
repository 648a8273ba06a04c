# A fake has the file name of the real library, so it is written to fake/ and not to lib/.
function(stepscope_add_fake_library name version)
  add_library(fake_${name} SHARED ${name}.cc)
  set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake)
  target_link_libraries(fake_${name} PUBLIC CUDAHeaders::CUDAHeaders ${ARGN})
  stepscope_link_static_runtime(fake_${name})
endfunction()

stepscope_add_fake_library(cuda 1 ${CMAKE_DL_LIBS})
stepscope_add_fake_library(cupti 13 fake_cuda)

# Its soname resolves only in a process that has loaded it by path. It uses the libcuda of that
# process, real or fake, so it is written to lib/ with the files of the GPU tests.
add_library(hip_on_cuda SHARED hip_on_cuda.cc)
set_target_properties(hip_on_cuda PROPERTIES NO_SONAME ON SKIP_BUILD_RPATH ON)
target_link_options(hip_on_cuda PRIVATE LINKER:-soname,libamdhip64.so.5 LINKER:--no-undefined)
target_link_libraries(hip_on_cuda PRIVATE fake_cuda)
stepscope_link_static_runtime(hip_on_cuda)
# The demo must build on distributions that have no HIP package.
find_path(STEPSCOPE_HIP_INCLUDE_DIR hip/hip_runtime_api.h)
if(NOT STEPSCOPE_HIP_INCLUDE_DIR)
  set_target_properties(hip_on_cuda PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endif()

add_library(c10_hip SHARED c10_hip.cc)
set_target_properties(c10_hip PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake)

add_executable(replay replay.cc)
target_link_libraries(replay PRIVATE fake_cupti stepscope)
stepscope_link_static_runtime(replay)

stepscope_add_injection_library(plain_tracer)

add_executable(nvtx_client nvtx_client.cc)
target_link_libraries(nvtx_client PRIVATE CUDAHeaders::CUDAHeaders ${CMAKE_DL_LIBS})

add_executable(cpp_client cpp_client.cc)
target_link_libraries(cpp_client PRIVATE fake_cuda stepscope)

# The tests build it against the installed package. This target applies the warnings and the linter.
add_library(example_c OBJECT ${PROJECT_SOURCE_DIR}/examples/train.c)
target_link_libraries(example_c PRIVATE stepscope)

add_executable(profiled_job profiled_job.cc)
target_link_libraries(profiled_job PRIVATE fake_cupti stepscope ${CMAKE_DL_LIBS})

add_library(fake_torch SHARED incompatible_torch.cc)
set_target_properties(fake_torch PROPERTIES OUTPUT_NAME torch_cpu CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake/torch)
