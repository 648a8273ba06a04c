# shellcheck shell=bash
# Downloads dependencies into $CACHE, which is safe to delete. Nothing in this file needs root or
# writes to the system's directories, so `pip install .` can use it.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/stepscope

log() { echo "dev: $*" >&2; }

die() {
  log "$@"
  exit 1
}

# run_silently COMMAND...: prints the output of COMMAND only if it fails.
run_silently() {
  local output
  output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}

# is_version_at_least ACTUAL MINIMUM
is_version_at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=silent; }

find_conda_client() { command -v "${MAMBA_EXE:-micromamba}" mamba conda | head -n 1 || true; }

# create_environment NAME FILE [CONDA_ARGUMENT...]
# Creates the conda-forge environment $CACHE/NAME, or recreates it if FILE or an argument changed.
create_environment() {
  local prefix=$CACHE/${1:?} file=$2 client arguments
  mapfile -t arguments < <(sed -n '/^dependencies:/,$s/^ *- *\([^ #]*\).*/\1/p' "$file")
  arguments+=("${@:3}")
  cmp --silent "$prefix/.arguments" <<<"${arguments[*]}" && return
  client=$(find_conda_client)
  [[ -n $client ]] || die "the packages in $file come from conda-forge, but no conda client is on" \
    "PATH. Install micromamba (a single file), mamba or conda."
  log "installing the packages of $file"
  rm -rf "$prefix"
  # Not --quiet, which also suppresses the cause of a failure.
  run_silently "$client" create --yes --prefix "$prefix" --override-channels \
    --channel conda-forge "${arguments[@]}"
  echo "${arguments[*]}" >"$prefix/.arguments"
}

# run_private_apt APT_GET_ARGUMENT...
# Runs apt-get on the system's repositories, with its package lists in $CACHE/apt and no hooks.
run_private_apt() {
  command -v apt-get >/dev/null || die "cannot run \"apt-get $*\": this is not Debian or Ubuntu." \
    "See docs/install.md for building with CMake alone."
  mkdir -p "$CACHE"/apt/{lists,source-lists}/partial
  printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$CACHE/apt/apt.conf"
  apt-get -qq --config-file "$CACHE/apt/apt.conf" -o Dir::State::Lists="$CACHE/apt/lists" \
    -o Dir::Cache="$CACHE/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

update_private_package_lists() {
  [[ -z ${private_lists_updated:-} ]] || return 0
  private_lists_updated=1
  run_private_apt update || log "some package lists could not be updated; using the others"
}

# unpack_packages DIRECTORY DEBIAN_PACKAGE...
# Unlike installation, this needs no root and starts no service.
unpack_packages() {
  local directory=$1 package archive work_directory missing=()
  for package in "${@:2}"; do
    [[ -e $directory/usr/share/doc/$package || -L $directory/usr/share/doc/$package ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  log "unpacking ${missing[*]}"
  update_private_package_lists
  work_directory=$(mktemp -d)
  (cd "$work_directory" && run_private_apt download "${missing[@]}")
  mkdir -p "$directory"
  for archive in "$work_directory"/*.deb; do dpkg-deb --extract "$archive" "$directory"; done
  rm -r "$work_directory"
}

# Prints a deb-src line for each of the distribution's own repositories.
list_source_repositories() {
  local origin
  for origin in Debian Ubuntu; do
    # shellcheck disable=SC2016  # apt expands these
    run_private_apt indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
      'Created-By: Packages' "Origin: $origin"
  done | sort -u
}

# extract_source_package PACKAGE DIRECTORY
# Extracts the archives in DIRECTORY into DIRECTORY/PACKAGE and applies the distribution's patches.
# dpkg-source does the same, but installing it needs root.
extract_source_package() (
  mkdir "$2/$1" && cd "$2/$1" || exit
  tar --extract --no-same-owner --strip-components=1 --file ../"$1"_*.orig.tar.?z
  tar --extract --no-same-owner --file ../"$1"_*.debian.tar.?z
  [[ -f debian/patches/series ]] || return 0
  sed 's/#.*//' debian/patches/series | xargs -r -I{} patch --silent -p1 --input debian/patches/{}
)

# download_sources SOURCE_PACKAGE...: extracts each into $CACHE/sources.
download_sources() {
  local package work_directory missing=()
  for package; do
    [[ -d $CACHE/sources/$package ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  log "downloading the source of ${missing[*]}"
  update_private_package_lists
  mkdir -p "$CACHE/sources"
  work_directory=$(mktemp -d "$CACHE/sources/.work.XXXXXX")
  list_source_repositories >"$work_directory/sources.list"
  local options=(-o Dir::Etc::SourceList="$work_directory/sources.list"
    -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Lists="$CACHE/apt/source-lists")
  run_private_apt "${options[@]}" update
  # apt verifies the files against the repository's signature.
  (cd "$work_directory" &&
    run_private_apt "${options[@]}" source --download-only "${missing[@]}" >/dev/null)
  for package in "${missing[@]}"; do
    extract_source_package "$package" "$work_directory"
    mv -T "$work_directory/$package" "$CACHE/sources/$package"
  done
  rm -r "$work_directory"
}

# Sets CUDA_INCLUDE_DIR to the toolkit's headers, or to conda-forge's if it is absent or before 13.0.
download_cuda_headers() {
  CUDA_INCLUDE_DIR=${CUDA_HOME:-/usr/local/cuda}/include
  [[ -f $CUDA_INCLUDE_DIR/cupti.h ]] &&
    (($(sed -n 's/^#define CUDA_VERSION //p' "$CUDA_INCLUDE_DIR/cuda.h") >= 13000)) && return
  create_environment cuda scripts/environments/cuda_headers.yml
  CUDA_INCLUDE_DIR=$(echo "$CACHE"/cuda/targets/*/include)
}

# Downloads the dependencies that Debian's binary packages cannot supply, and sets
# DEPENDENCY_OPTIONS to the CMake options that locate them.
download_dependencies() {
  download_sources civetweb prometheus-cpp
  create_environment httplib scripts/environments/httplib.yml --no-deps
  download_cuda_headers
  # shellcheck disable=SC2034  # used by the caller
  DEPENDENCY_OPTIONS=(-DSTEPSCOPE_CACHE_DIR="$CACHE" -DSTEPSCOPE_SOURCES_DIR="$CACHE/sources"
    -DSTEPSCOPE_CUDA_INCLUDE_DIR="$CUDA_INCLUDE_DIR")
}
