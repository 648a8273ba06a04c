# For the tests and the linters.
channels:
  - conda-forge
dependencies:
  # The newest Python that conda-forge builds this PyTorch for.
  - python=3.13
  - pytorch-cpu=2.14
  - accelerate
  - lightning
  - transformers
  - numpy
  - pytest
  - pytest-xdist
  - pyyaml
  - ruff
  - mypy
  - pip
  - wheel
  # For protoc.
  - libprotobuf
