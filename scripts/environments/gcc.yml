# For machines that lack a GCC version. install_gcc adds the version constraint.
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-64
  - sysroot_linux-64=2.28
