#!/usr/bin/env bash
# Builds the libFuzzer targets with clang, and runs each for SECONDS. What they learn stays in
# build/fuzz/corpus for the next run; an input that breaks one goes to build/fuzz/findings.
set -euo pipefail

if [[ ! ${1:-} =~ ^[0-9]+$ ]]; then
  echo "usage: $0 SECONDS [TARGET...]    (such as: $0 600 manifest archive)" >&2
  exit 2
fi
seconds=$1
shift
here=$(dirname "$(realpath "$0")")
build=$(realpath -m "$here/../../build")
work=$build/fuzz
if (($# == 0)); then
  mapfile -t all < <(basename -s _fuzzer.cpp "$here"/*_fuzzer.cpp)
  set -- "${all[@]}"
fi

CC=clang CXX=clang++ cmake -S "$here" -B "$work" -G Ninja >/dev/null
cmake --build "$work" --parallel "$(nproc)" --target "$@"

# Binary seeds are made here, so that none is committed.
seed() {
  case $1 in
  archive)
    tar -cf "$2/seed.tar" -b 1 --format=pax -C "$here/seeds" statistics -C "$here" \
      --transform 's/fuzz.h/a_mpk.json/;s/run.sh/a.elf/' fuzz.h run.sh
    gzip -kf "$2/seed.tar"
    ;;
  numpy)
    printf "\x93NUMPY\x01\x00\x3b\x00{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }12345678" >"$2/seed"
    ;;
  onnx_file) find "$build/models" -name '*.onnx' -size -64k -exec cp {} "$2" \; ;;
  trace) cp "$here"/../../traces/samples/*.trace "$2" ;;
  capture) cp "$here"/seeds/capture/* "$2" && head -n 70 "$here/../../traces/samples/synthetic_lttng.txt" >"$2/lttng" ;;
  scenario)
    for file in "$here"/../../traces/scenarios/*.yaml; do
      sed "s|\.\./silicon|$here/../../traces/silicon|" "$file" >"$2/$(basename "$file")"
    done
    ;;
  *) cp "$here/seeds/$1"/* "$2" ;;
  esac
}

status=0
for target in "$@"; do
  corpus=$work/corpus/$target
  mkdir -p "$corpus" "$work/findings"
  seed "$target" "$corpus"
  if "$work/bin/$target" "$corpus" -max_total_time="$seconds" -timeout=70 -rss_limit_mb=2560 \
    -artifact_prefix="$work/findings/$target-" 2>"$work/$target.log"; then
    echo "$target: $(tail -n 1 "$work/$target.log")"
  else
    echo "$target: FAILED; see $work/$target.log"
    status=1
  fi
done
exit "$status"
