#!/usr/bin/env bash
# fuzz_one.sh BUILD FUZZ_BUILD SECONDS FUZZER: one fuzzer's turn, for run.sh.
set -euo pipefail
work=$2 seconds=$3 name=$4
log=$work/$name.log

fuzzer=(env TMPDIR="$work" "$work/tests/fuzz/${name}_fuzzer" "$work/corpus/$name" -timeout=70
  -rss_limit_mb=2560 -close_fd_mask=3 -print_funcs=0 -detect_leaks=0
  -artifact_prefix="$work/findings/$name-")

# Some readers work in child processes, whose time counts too. See proc(5) for the fields.
cpu_seconds() {
  awk -v tick="$(getconf CLK_TCK)" '{ print int(($14 + $15 + $16 + $17) / tick) }' "/proc/$1/stat"
}

"$(dirname "$0")/seed.sh" "$1" "$name" "$work/corpus/$name" 2>"$log"
# libFuzzer's own limit is on the wall clock, of which a busy host would give it only a part.
"${fuzzer[@]}" 2>"$log" &
pid=$!
while used=$(cpu_seconds $pid 2>/dev/null) && ((used < seconds)); do sleep 1; done
kill -XCPU $pid 2>/dev/null || true
status=0
wait $pid 2>/dev/null || status=$?
progress=$(grep -Eo '^#[0-9]+.*cov: [0-9]+' "$log" | tail -n 1 || true)
# A search for leaks takes far longer than an input, so there is one, after the whole corpus.
if ((status != 128 + $(kill -l XCPU))) || ! "${fuzzer[@]}" -runs=0 2>>"$log"; then
  echo "$name: FAILED; see $log"
  exit 1
fi
inputs=${progress%%[[:space:]]*}
echo "$name: no fault in at least ${inputs#\#} inputs, which reached ${progress##* } edges"
