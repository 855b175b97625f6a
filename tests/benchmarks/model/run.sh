#!/usr/bin/env bash
# run.sh BUILD_DIR: ResNet-50's values beside ONNX Runtime, and its cycle estimate beside SCALE-Sim.
# The first run installs SCALE-Sim under BUILD_DIR, unless SCALE_SIM_PYTHON names a Python with it.
set -euo pipefail
build=${1:?usage: run.sh BUILD_DIR}
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

python=${SCALE_SIM_PYTHON:-$build/deps/scalesim/bin/python}
if [[ -z ${SCALE_SIM_PYTHON:-} && ! -e $build/deps/scalesim/installed ]]; then
  python3 -m venv "$build/deps/scalesim"
  # SCALE-Sim 3.0.0 turns arrays into scalars, which NumPy 2.4 refuses.
  "$python" -m pip install --quiet scalesim==3.0.0 'numpy<2.4' >&2
  touch "$build/deps/scalesim/installed"
fi

# cpu_seconds COMMAND...: user and system time, with its children's.
cpu_seconds() {
  local TIMEFORMAT='%3U %3S' times
  times=$({ time "$@" >"$work/out" 2>&3; } 3>&2 2>&1) || return
  awk '{ print $1 + $2 }' <<<"$times"
}

"$build/tests/bin/make_resnet50" "$work/resnet50.onnx"
"$build/bin/mlasim" pack "$work/resnet50.onnx" --input-range 0,1 -o "$work/resnet50.tar.gz" &>"$work/out" ||
  { cat "$work/out" >&2 && exit 1; }

ours_total=$(cpu_seconds "$build/bin/mlasim" run --quiet -- "$build/tests/bin/neat_frames" "$work/resnet50.tar.gz")
ours=$(<"$work/out")
peer_total=$(cpu_seconds "$build/tests/bin/runtime_frames" "$work/resnet50.onnx")
peer=$(<"$work/out")
awk "BEGIN { printf \"ResNet-50 with values and all checks, a frame: mlasim %.1f ms, ONNX Runtime alone \
%.1f ms, %.2fx its time, target at most 1.15x (start-up and 31 frames: %.2f s and %.2f s, %.2fx)\n\", \
$ours, $peer, $ours / $peer, $ours_total, $peer_total, $ours_total / $peer_total }"

estimate_ten_times() {
  for _ in {1..10}; do "$build/bin/mlasim" bench "$work/resnet50.onnx" || return; done
}
ours=$(cpu_seconds estimate_ten_times)
peer=$("$python" "$here/scale_sim_blocks.py")
awk "BEGIN { printf \"cycle estimate of ResNet-50 (the whole bench command): mlasim %.0f ms, SCALE-Sim 3 \
%.0f s (a finer model; 4 of the 16 blocks, scaled up), %.0fx faster, target 1000x\n\", \
$ours * 100, $peer, $peer * 10 / $ours }"
