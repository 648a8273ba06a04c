#!/usr/bin/env bash
# package.sh OUTPUT_DIRECTORY [FORMAT...]: builds packages. The formats are wheel, tarball and deb.
# It links no library of the system, whose glibc may be newer than that of the users' images.
# `pip install .` runs this script, so it must not call sudo or change the system.
set -euo pipefail
mkdir -p "$1"
output_directory=$(realpath "$1")
formats=("${@:2}")
((${#formats[@]} > 0)) || formats=(wheel tarball deb)
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/download.sh

build_directory=$PWD/build-package
binaries=("$build_directory/bin/stepscope" "$build_directory/lib/libstepscope.so")
toolchain=$CACHE/release
libraries=$CACHE/release-dependencies
licenses=$CACHE/release-licenses
triplet=$(uname -m)-conda-linux-gnu

build_libxcrypt() {
  download_sources libxcrypt
  [[ ! -f $libraries/usr/lib/libcrypt.a ]] || return 0
  log "building libxcrypt"
  local work_directory
  work_directory=$(mktemp -d)
  cp -r "$CACHE/sources/libxcrypt/." "$work_directory"
  run_silently env -C "$work_directory" autoreconf --install
  run_silently env -C "$work_directory" ./configure CC="$triplet-gcc" AR="$triplet-ar" \
    RANLIB="$triplet-ranlib" --prefix="$libraries/usr" --with-pic --disable-shared \
    --disable-werror --disable-obsolete-api --enable-hashes=bcrypt
  run_silently make -C "$work_directory" install
  rm -r "$work_directory"
}

download_release_dependencies() {
  create_environment release scripts/environments/release.yml
  PATH=$toolchain/bin:$PATH
  download_dependencies
  # The same versions as in the tests. All are header-only except libdeflate.a, which references no
  # symbol of a newer glibc.
  unpack_packages "$libraries" libcli11-dev libdeflate-dev libprotozero-dev libutfcpp-dev \
    libxxhash-dev nlohmann-json3-dev
  # These two are linked from conda-forge, which does not install their license files.
  unpack_packages "$licenses" libssl-dev libyaml-cpp-dev
  build_libxcrypt
}

write_license_notices() (
  cd "$libraries/usr/share/doc" && tail --verbose --lines=+1 -- */copyright
  cd "$licenses/usr/share/doc" && tail --verbose --lines=+1 -- */copyright
  cd "$CACHE/httplib/share/licenses" && tail --verbose --lines=+1 httplib/LICENSE
  cd "$CACHE/sources" &&
    tail --lines=+1 civetweb/LICENSE.md prometheus-cpp/LICENSE libxcrypt/{LICENSING,COPYING.LIB}
) >"$build_directory/THIRD-PARTY"

build_binaries() {
  local flags="-ffile-prefix-map=$PWD=. -ffile-prefix-map=$CACHE=."
  run_silently cmake --preset release -B "$build_directory" "${DEPENDENCY_OPTIONS[@]}" \
    -DCMAKE_C_COMPILER="$triplet-gcc" -DCMAKE_CXX_COMPILER="$triplet-g++" \
    -DCMAKE_{C,CXX}_FLAGS="$flags" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF \
    -DCMAKE_PREFIX_PATH="$libraries/usr;$toolchain" \
    -DCMAKE_LIBRARY_ARCHITECTURE="$(uname -m)-linux-gnu"
  write_license_notices
  cmake --build "$build_directory" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  # conda-forge's compiler adds its own library directory to the RPATH.
  patchelf --remove-rpath "${binaries[@]}"
}

# The sysroot bounds the glibc version, but does not prevent a dependency on another library.
check_depends_only_on_glibc() {
  local unexpected
  unexpected=$("$triplet-readelf" --dynamic "${binaries[@]}" |
    grep NEEDED | grep -vE '\[(lib(c|m|dl|rt|pthread)\.so|ld-linux)' || true)
  [[ -z $unexpected ]] || die "the binaries depend on libraries other than glibc:"$'\n'"$unexpected"
}

# run_cpack GENERATOR
run_cpack() {
  run_silently cpack --config "$build_directory/CPackConfig.cmake" -G "$1" \
    -B "$build_directory/packages"
  mv "$build_directory"/packages/stepscope* "$output_directory"
}

download_release_dependencies
build_binaries
check_depends_only_on_glibc
for format in "${formats[@]}"; do
  case $format in
    wheel) scripts/pack_wheel.sh "$build_directory" "$output_directory" ;;
    tarball) run_cpack TGZ ;;
    deb) run_cpack DEB ;;
    *) die "unknown package format \"$format\"; expected wheel, tarball or deb" ;;
  esac
done
log "wrote the packages to $output_directory"
