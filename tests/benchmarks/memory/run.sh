#!/bin/bash
# run.sh BUILD_DIR: the checker beside Valgrind's memcheck. Start-up is subtracted from both.
set -euo pipefail
bin=${1:?usage: run.sh BUILD_DIR}/tests/bin
export MLASIM_OPTIONS=--quiet LC_ALL=C

cpu_seconds() {
  local TIMEFORMAT='%3U %3S' times
  times=$({ time "$@" > /dev/null 2>&3; } 3>&2 2>&1) || return
  awk '{ print $1 + $2 }' <<< "$times"
}

# ms_per_round MODE ROUNDS COMMAND...
ms_per_round() {
  local mode=$1 rounds=$2 idle busy
  shift 2
  idle=$(cpu_seconds "$@" "$mode" 0 1)
  busy=$(cpu_seconds "$@" "$mode" "$rounds" 1)
  awk "BEGIN { print ($busy - $idle) * 1000 / $rounds }"
}

ours=$(ms_per_round loop 3000 "$bin/memory_loop")
peer=$(ms_per_round loop 1000 valgrind -q "$bin/memory_loop_on_malloc")
awk "BEGIN { printf \"write, flush, DMA, invalidate, read 1 MiB: mlasim %.3f ms, Valgrind %.3f ms, \
%.1fx faster, target 5x\n\", $ours, $peer, $peer / $ours }"

stale=$(ms_per_round overwrite 300 "$bin/memory_loop")
awk "BEGIN { printf \"the same, overwriting the stale 1 MiB: %.3f ms, against %.3f ms, %.1fx, \
target under 10 ms\n\", $stale, $ours, $stale / $ours }"

idle=$("$bin/memory_loop" loop 0 1)
busy=$("$bin/memory_loop" loop 2 128)
awk "BEGIN { used = ($busy - $idle) / 1024; printf \"resident memory: %.0f MiB, for 256 MiB of device \
memory, %.2fx, target about 3x\n\", used, used / 256 }"
