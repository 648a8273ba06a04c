# For the demo and the GPU tests, on a machine with a GPU and no CUDA toolkit.
channels:
  - conda-forge
dependencies:
  - cuda-version>=12.1
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-cupti
