#!/bin/sh
# Push and pull on one thread, beside a condition-variable round trip. Usage: run.sh BUILD_DIR
set -eu
bin=${1:?usage: run.sh BUILD_DIR}/tests/bin
count=200000

# The best of three, in calls a second. Start-up is included.
rate() {
  best=0
  for _ in 1 2 3; do
    start=$(date +%s%N)
    MLASIM_OPTIONS=--quiet "$bin/$1" "$count"
    now=$((count * 1000000000 / ($(date +%s%N) - start)))
    best=$((now > best ? now : best))
  done
  echo "$best"
}

ours=$(rate push_pull_benchmark)
peer=$(rate round_trip_benchmark)
awk -v ours="$ours" -v peer="$peer" 'BEGIN {
  printf "push and pull, Input to Output: mlasim %d/s, round trip %d/s, ratio %.2f, target 2\n",
         ours, peer, ours / peer
}'
