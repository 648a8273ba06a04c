# shellcheck shell=bash
# Installs the tools that ./dev needs on Debian and Ubuntu. Only install_packages changes the system.
source scripts/download.sh

run_system_apt() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

update_package_lists() {
  [[ -z ${lists_updated:-} ]] || return 0
  lists_updated=1
  run_system_apt update || log "some package lists could not be updated; using the others"
}

# install_packages DEBIAN_PACKAGE...
install_packages() {
  command -v apt-get >/dev/null || die "cannot install $*: this is not Debian or Ubuntu." \
    "See docs/install.md for building with CMake alone."
  local package missing=()
  for package; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  log "installing ${missing[*]}"
  update_package_lists
  run_system_apt install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# If the distribution has no client either, create_environment reports it.
install_conda_client() {
  [[ -z $(find_conda_client) ]] || return 0
  update_package_lists
  if apt-cache show micromamba >/dev/null 2>&1; then install_packages micromamba; fi
}

# install_environment NAME FILE [CONDA_ARGUMENT...]: create_environment, and puts it on PATH.
install_environment() {
  install_conda_client
  create_environment "$@"
  PATH=$CACHE/$1/bin:$PATH
}

install_cmake() {
  is_version_at_least "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')" 4.4 && return
  create_environment cmake scripts/environments/cmake.yml
  # CMake searches the parent of each PATH entry, and must not find this environment's libraries.
  mkdir -p "$CACHE/cmake/programs/bin"
  ln -sf "$CACHE"/cmake/bin/{cmake,cpack,ctest} "$CACHE/cmake/programs/bin"
  PATH=$CACHE/cmake/programs/bin:$PATH
}

# install_gcc MAJOR_VERSION: ensures that gcc-MAJOR_VERSION and g++-MAJOR_VERSION are on PATH.
install_gcc() {
  command -v "g++-$1" >/dev/null && return
  local prefix=$CACHE/gcc$1 multiarch driver
  create_environment "gcc$1" scripts/environments/gcc.yml "gxx_impl_linux-64=$1"
  multiarch=$(uname -m)-linux-gnu
  mkdir -p "$prefix/wrappers"
  # The system's glibc replaces conda-forge's sysroot, because Debian's libraries are linked in.
  for driver in gcc g++; do
    [[ ! -x $prefix/wrappers/$driver-$1 ]] || continue
    printf '#!/bin/sh\nexec "%s" --sysroot=/ -idirafter %s -B%s "$@"\n' \
      "$prefix/bin/$(uname -m)-conda-linux-gnu-$driver" "/usr/include/$multiarch" \
      "/usr/lib/$multiarch" >"$prefix/wrappers/$driver-$1"
    chmod +x "$prefix/wrappers/$driver-$1"
  done
  PATH=$prefix/wrappers:$PATH
}

# Exports CC and CXX for GCC 16, unless the selected compiler is already that version or later.
install_default_compiler() {
  is_version_at_least "$("${CXX:-c++}" -dumpversion 2>/dev/null)" 16 && return
  install_gcc 16
  export CC=gcc-16 CXX=g++-16
}

install_clang() { install_packages clang-22 libclang-rt-22-dev; }

install_build_dependencies() {
  # The distribution's g++ is the host compiler of nvcc.
  install_packages g++ ninja-build patch python3 xz-utils libbenchmark-dev libcli11-dev \
    libcrypt-dev libdeflate-dev libgmock-dev libgtest-dev libprotozero-dev libssl-dev \
    libutfcpp-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev
  install_conda_client
  install_cmake
  install_default_compiler
  download_dependencies
}

# Must precede the CMake configuration, which otherwise skips the fake HIP library.
install_test_packages() { install_packages libamdhip64-dev netavark openssl pkg-config procps; }

install_python() { install_environment python scripts/environments/python.yml; }

install_test_programs() {
  hash prometheus promtool 2>/dev/null || unpack_packages "$CACHE/programs" prometheus
  PATH=$PATH:$CACHE/programs/usr/bin
  install_environment deploy tests/deploy/environment.yml
  install_python
}

has_gpu() { nvidia-smi --list-gpus 2>/dev/null | grep '^GPU' >/dev/null; }

# On a machine with a GPU and no toolkit, installs nvcc and CUPTI from conda-forge.
install_cuda_tools() {
  has_gpu && [[ ! -x ${CUDA_HOME:-/usr/local/cuda}/bin/nvcc ]] || return 0
  local driver_version
  driver_version=$(nvidia-smi | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\.[0-9]*\).*/\1/p')
  # A driver cannot run the PTX of a later compiler.
  install_environment nvcc scripts/environments/nvcc.yml \
    "cuda-version<=${driver_version:?nvidia-smi reports no CUDA version}"
  LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$(echo "$CACHE"/nvcc/targets/*/lib)
  export LD_LIBRARY_PATH
}

install_gpu_python() {
  python3 -c 'import pytest, torch, torchvision; assert torch.version.cuda' 2>/dev/null && return
  install_environment gpu scripts/environments/gpu.yml
}
