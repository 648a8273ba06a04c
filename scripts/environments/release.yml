# The toolchain of the packages, whose binaries then depend only on glibc 2.28.
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-64=16
  - sysroot_linux-64=2.28
  - libopenssl-static=3
  - yaml-cpp-static=0.8
  - cmake=4.4
  - ninja
  - patchelf
  - wheel
  # To unpack source packages.
  - patch
  - xz
  # To build libxcrypt, which conda-forge has only as a shared library.
  - autoconf
  - automake
  - libtool
  - make
  - pkg-config
