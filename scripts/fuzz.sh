#!/usr/bin/env bash
# fuzz.sh SECONDS TARGET...: runs each fuzz target for SECONDS, with its corpus in TARGET.corpus.
set -euo pipefail

for target in "${@:2}"; do
  mkdir -p "$target.corpus"
  if [[ $target == *kernel_name* ]]; then
    # Mutation alone rarely produces a valid mangled name.
    gzip --decompress --stdout tests/data/records/*.txt.gz | grep -o '_Z.*' | sort -u |
      split --lines 1 --filter "tr -d '\n' >\$FILE" - "$target.corpus/captured-"
  fi
  "$target" -max_total_time="$1" -timeout=10 -len_control=0 -artifact_prefix="$target." \
    "$target.corpus"
done
