# For machines whose CMake is older than 4.4.
channels:
  - conda-forge
dependencies:
  - cmake=4.4
