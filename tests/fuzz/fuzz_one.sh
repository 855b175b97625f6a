#!/usr/bin/env bash
# fuzz_one.sh BUILD FUZZ_BUILD SECONDS FUZZER: one fuzzer's turn, for run.sh.
set -euo pipefail
work=$2 seconds=$3 name=$4
log=$work/$name.log

fuzz() {
  TMPDIR=$work "$work/tests/fuzz/${name}_fuzzer" "$work/corpus/$name" -timeout=70 -rss_limit_mb=2560 \
    -close_fd_mask=3 -print_funcs=0 -detect_leaks=0 -artifact_prefix="$work/findings/$name-" "$@"
}

"$(dirname "$0")/seed.sh" "$1" "$name" "$work/corpus/$name" 2>"$log"
# libFuzzer's own limit is on the wall clock, of which a busy host would give it only a part.
status=0
(ulimit -S -t "$seconds" && fuzz) 2>"$log" || status=$?
progress=$(grep -Eo '^#[0-9]+.*cov: [0-9]+' "$log" | tail -n 1 || true)
# A search for leaks takes far longer than an input, so there is one, after the whole corpus.
if ((status != 128 + $(kill -l XCPU))) || ! fuzz -runs=0 2>>"$log"; then
  echo "$name: FAILED; see $log"
  exit 1
fi
inputs=${progress%%[[:space:]]*}
echo "$name: no fault in at least ${inputs#\#} inputs, which reached ${progress##* } edges"
