#!/bin/bash
# Schedules a second on one core, beside starting the program afresh for each seed.
# Usage: run.sh BUILD_DIR
set -euo pipefail
build=${1:?usage: run.sh BUILD_DIR}
mlasim=$build/bin/mlasim
explored=500
restarted=20

row() {
  local label=$1
  shift
  local program=("$build/tests/bin/explored_cases" "$@")
  local start middle end
  start=$(date +%s%N)
  "$mlasim" explore -q --timing-only --jobs 1 --schedules $explored -- "${program[@]}" >/dev/null
  middle=$(date +%s%N)
  for ((seed = 0; seed < restarted; ++seed)); do
    "$mlasim" run -q --timing-only --seed $seed -- "${program[@]}" >/dev/null 2>&1
  done
  end=$(date +%s%N)
  awk -v label="$label" -v ours=$((middle - start)) -v theirs=$((end - middle)) \
    -v explored=$explored -v restarted=$restarted 'BEGIN {
      ours = explored * 1e9 / ours
      theirs = restarted * 1e9 / theirs
      printf "explore, %s: %.0f schedules/s; a new process for each: %.1f/s; %.1fx; target 50/s\n",
        label, ours, theirs, ours / theirs
    }'
}

row "8 frames on one thread" small_ring fixed
row "20 frames on up to 6 threads" stress
