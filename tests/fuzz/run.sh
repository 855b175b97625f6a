#!/usr/bin/env bash
# Builds the fuzzers with Clang's libFuzzer, and gives each SECONDS of CPU time, with one on each
# core. What they learn stays in build/fuzz/corpus for the next run; an input that breaks one goes
# to build/fuzz/findings.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ ! ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 SECONDS [FUZZER...]    (such as: $0 600 manifest archive)" >&2
  exit 2
fi
seconds=$1
shift
work=build/fuzz
if (($# == 0)); then
  mapfile -t all < <(basename -s _fuzzer.cpp tests/fuzz/*_fuzzer.cpp)
  set -- "${all[@]}"
fi

# The ordinary build makes the seeds.
scripts/install-deps.sh test fuzz
scripts/build.sh -DBUILD_TESTING=ON
CC=clang CXX=clang++ cmake -S . -B $work -G Ninja --log-level=WARNING -DMLASIM_FUZZ=ON \
  -DBUILD_TESTING=OFF -DMLASIM_PYTHON=OFF \
  -DMLASIM_ONNXRUNTIME_ROOT="${MLASIM_ONNXRUNTIME_ROOT:-$PWD/build/deps/onnxruntime}"
cmake --build $work --parallel "$(nproc)" --target "${@/%/_fuzzer}"

mkdir -p $work/findings
printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" tests/fuzz/fuzz_one.sh build $work "$seconds"
