#!/usr/bin/env bash
# run.sh BUILD_DIR: what recording costs a program, and a replay beside the scenario that it repeats.
set -euo pipefail
build=${1:?usage: run.sh BUILD_DIR}
routes=$(dirname "$(realpath "$0")")/../../../traces/silicon/routes
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

# Prints the least elapsed seconds of three runs, and the peak resident kB of that run.
best() {
  for _ in 1 2 3; do
    /usr/bin/time -f '%e %M' -o /dev/stdout "$@" 2>/dev/null
  done | sort -n | awk 'NR == 1'
}

for shape in one_at_a_time saturated; do
  program=(-- "$build/tests/bin/recorded_program" "$shape" "$build/models/stripes.tar.gz" 30000)
  read -r plain _ < <(best "$build/bin/mlasim" run -q --timing-only "${program[@]}")
  read -r traced _ < <(best "$build/bin/mlasim" run -q --timing-only --trace "$work/run.trace" "${program[@]}")
  awk "BEGIN { printf \"recording 30,000 frames, $shape: %.2f s, without %.2f s, %+.0f%%, target at most +20%%\n\",
    $traced, $plain, 100 * ($traced / $plain - 1) }"
done

cat >"$work/million.yaml" <<EOF
duration: 1001s
models:
  classifier: {archive: "$routes/resnet_50_mpk.json", mla_cycles: 645000}
streams:
  camera: {fps: 1000, model: classifier}
EOF
"$build/bin/mlasim" sim -q "$work/million.yaml" --trace "$work/million.trace"
read -r scenario _ < <(best "$build/bin/mlasim" sim -q "$work/million.yaml")
read -r replay memory < <(best "$build/bin/mlasim" replay -q "$work/million.trace")
awk "BEGIN { printf \"replaying a million frames: %.2f s in %.0f MB, the scenario %.2f s, %.2fx its speed, \
target 0.5x and 200 MB\n\", $replay, $memory / 1000, $scenario, $scenario / $replay }"
