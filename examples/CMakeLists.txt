# A standalone project: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(stepscope_examples C)

find_package(stepscope REQUIRED)

add_executable(train_c train.c)
target_link_libraries(train_c PRIVATE stepscope::stepscope)

# With -DCMAKE_CUDA_COMPILER=nvcc.
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(train_cuda train.cu)
  target_compile_features(train_cuda PRIVATE cuda_std_17)
  target_link_libraries(train_cuda PRIVATE stepscope::stepscope)
endif()
