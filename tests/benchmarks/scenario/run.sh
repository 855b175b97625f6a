#!/bin/sh
# The ResNet-50 scenario beside SimPy, in CPU time, and how its cost grows.
# Usage: run.sh BUILD_DIR. Needs GNU time; the first run installs SimPy under BUILD_DIR.
set -eu
mlasim=${1:?usage: run.sh BUILD_DIR}/bin/mlasim
here=$(dirname "$0")
python=$1/deps/simpy/bin/python
if ! "$python" -c 'import simpy' 2>/dev/null; then
  python3 -m venv "$1/deps/simpy"
  "$python" -m pip install --quiet simpy==4.1.1 >&2
fi

# Prints the frames, the CPU seconds and the peak KiB of a scenario with these options.
measure() {
  scenario=$here/../../../traces/scenarios/$1.yaml
  shift
  env time -f 'cost %U %S %M' "$mlasim" sim "$scenario" "$@" 2>&1 |
    awk '$1 == "frames" { frames = $2 } $1 == "cost" { print frames, $2 + $3, $4 }'
}

long=$(measure async_against_sync --set duration=1000s)
for model in pools queues; do
  peer=$("$python" "$here/simpy_route.py" "$model" 60)
  echo "$long $peer $model" | awk '{
    printf "ResNet-50 scenario: %.0f frames/s (%.0fx real time), SimPy with %s %.0f, ratio %.1f, target 10\n",
      $1 / $2, 1000 / $2, $5, $4, $1 / $2 / $4 }'
done

echo "$(measure async_against_sync --set duration=100s) $long" | awk '{
  printf "Ten times the frames: %.2f s against %.2f s, ratio %.1f, target 10; %d KiB against %d KiB\n",
    $5, $2, $5 / $2, $6, $3 }'

apart() {
  measure async_against_sync --set duration=2000s --set streams.batch.fps=2 \
    --set "streams.batch.count=$1"
}
together() {
  measure 48_cameras --set duration=4000s --set streams.camera.fps=1 --set "streams.camera.count=$1"
}
compare_streams() {
  echo "$2 $3" | awk -v how="$1" '{
    printf "Ten times the streams, %s: %.2f s against %.2f s, ratio %.1f, target 10\n",
      how, $5, $2, $5 / $2 }'
}
compare_streams "each in its own Run" "$(apart 50)" "$(apart 500)"
compare_streams "into one consumer" "$(together 48)" "$(together 480)"
