# The headers that the collector is built against, for machines with no CUDA toolkit.
channels:
  - conda-forge
dependencies:
  - cuda-version=13.2
  - cuda-cudart-dev
  - cuda-crt
  - cuda-cupti-dev
  - cuda-nvtx-dev
