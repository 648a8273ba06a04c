# For the GPU tests and the benchmark, if the python3 on PATH lacks one of these.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pytorch-gpu
  - torchvision
  - pytest
