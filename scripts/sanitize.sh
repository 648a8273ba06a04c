#!/usr/bin/env bash
# sanitize.sh BUILD_DIRECTORY: runs the tests on a sanitized build, and fails on any report.
set -uo pipefail
build_directory=$(realpath "$1")
failed=0

# Reports go to files, because a test may kill its program or expect it to fail.
rm -f "$build_directory"/report.*
export ASAN_OPTIONS=log_path=$build_directory/report:verify_asan_link_order=0
export LSAN_OPTIONS=suppressions=$PWD/scripts/lsan.supp:print_suppressions=0
export UBSAN_OPTIONS=log_path=$build_directory/report:print_stacktrace=1
export TSAN_OPTIONS=log_path=$build_directory/report:suppressions=$PWD/scripts/tsan.supp
ctest --test-dir "$build_directory" --output-on-failure --progress || failed=1

# Python must preload the sanitizer runtime to load the library, and does not free its own memory.
cat >"$build_directory/python" <<END
#!/bin/sh
export LD_PRELOAD=$(ldd "$build_directory/lib/libstepscope.so" | grep -o '/.*lib[at]san[^ ]*')
ASAN_OPTIONS=\$ASAN_OPTIONS:detect_leaks=0 exec "$(command -v python)" "\$@"
END
chmod +x "$build_directory/python"

# Excludes the tests of linkage and packaging, and the slow PyTorch tests.
JOB_PYTHON=$build_directory/python STEPSCOPE_BUILD_DIR=$build_directory \
  python -m pytest --numprocesses 3 tests/e2e \
  -k "not (exports_only_entry_points or test_examples.py or test_packages.py or test_torch.py)" ||
  failed=1

if cat "$build_directory"/report.* 2>/dev/null; then failed=1; fi
exit "$failed"
