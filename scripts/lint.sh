#!/usr/bin/env bash
# Runs every linter on the whole tree. ./dev lint installs them and configures build/ first.
set -euo pipefail

list_files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# list_scripts INTERPRETER_PATTERN: the files that only their #! line identifies.
list_scripts() {
  git grep --untracked -I --line-number -E "^#!.*\b$1\$" | sed -n 's/:1:#!.*//p' |
    grep -v '\.\(py\|sh\)$' || true
}

mapfile -t native_files < <(list_files '*.h' '*.c' '*.cc' '*.cu')
mapfile -t python_files < <(list_files '*.py' && list_scripts python3)

echo "clang-format"
clang-format-22 --dry-run --Werror "${native_files[@]}"

echo "include rules"
python scripts/check_includes.py scripts/include_rules.toml "${native_files[@]}"

echo "ruff"
ruff check --quiet "${python_files[@]}"
ruff format --quiet --diff "${python_files[@]}"

echo "mypy"
printf '%s\n' "${python_files[@]}" | sed '/^tests\//d' | xargs --no-run-if-empty mypy

echo "shellcheck"
{ list_files '*.sh' && list_scripts '(ba)?sh'; } | xargs shellcheck --external-sources

echo "clang-tidy"
# Most of its time is spent in library headers, so it checks the unity source of each target.
# Clang defaults to the distribution's libstdc++, which may predate C++23.
gcc_directory=$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")
run-clang-tidy-22 -p build -j "$(nproc)" -quiet -hide-progress -config-file .clang-tidy \
  -extra-arg=--gcc-install-dir="$gcc_directory"
