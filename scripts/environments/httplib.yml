# A header-only library, installed without its dependencies. Debian 12 has version 0.11.
channels:
  - conda-forge
dependencies:
  - cpp-httplib=0.43
