#!/bin/sh
# `mlasim bench` on a manifest beside an empty SystemC program. Usage: run.sh BUILD_DIR
set -eu
build=${1:?usage: run.sh BUILD_DIR}
manifest=$(dirname "$0")/../../../traces/silicon/routes/resnet_50_mpk.json

median_ms() {
  hyperfine --shell none --warmup 5 --runs 50 --style none --export-csv /dev/stdout "$1" |
    awk -F, 'END { print 1000 * $(NF - 4) }'
}

ours=$(median_ms "'$build/bin/mlasim' bench '$manifest' --mla-cycles 645000")
peer=$(median_ms "'$build/tests/bin/empty_systemc'")
awk -v ours="$ours" -v peer="$peer" 'BEGIN {
  printf "Start-up of mlasim bench: %.1f ms, an empty SystemC program %.1f ms, %.1fx its time (target: at most 10x)\n",
         ours, peer, ours / peer }'
