#!/usr/bin/env bash
# pack_wheel.sh BUILD_DIRECTORY OUTPUT_DIRECTORY: packs a build and the Python package as a wheel.
set -euo pipefail
build_directory=$1 output_directory=$2
staging=$(mktemp -d)
trap 'rm -r "$staging"' EXIT
name=stepscope-$(sed -n 's/^Version: //p' "$build_directory/wheel/METADATA")

cp -r "$(dirname "${BASH_SOURCE[0]}")/../collectors/python/stepscope" "$staging"
find "$staging" -name __pycache__ -prune -exec rm -r {} +
cmake --install "$build_directory" --prefix "$staging/stepscope" --strip >/dev/null
cp -r "$build_directory/wheel" "$staging/$name.dist-info"
# The executable itself goes on PATH: the job would inherit the ignored signals of a Python launcher.
mkdir "$staging/$name.data"
mv "$staging/stepscope/bin" "$staging/$name.data/scripts"
mv "$staging/stepscope/share/doc/stepscope" "$staging/$name.dist-info/licenses"
find "$staging" -type d -empty -delete
wheel pack --dest-dir "$output_directory" "$staging" >/dev/null
