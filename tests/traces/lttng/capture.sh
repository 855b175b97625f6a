#!/usr/bin/env bash
# Prints babeltrace2's text for one run of the emitter. Needs lttng-tools and babeltrace2.
# Usage: capture.sh BUILD_DIR FRAMES PERIOD_US IN_FLIGHT
set -euo pipefail

emitter=$1/tests/bin/lttng_emitter
shift
scratch=$(mktemp -d)
session=emitter-$$
trap 'lttng destroy "$session" >/dev/null; rm -rf "$scratch"' EXIT

{
  lttng create "$session" --output "$scratch"
  lttng enable-channel --userspace sima-neat-metrics
  lttng add-context --userspace --type vpid --type vtid
  lttng enable-event --userspace --channel sima-neat-metrics 'sima_neat_*'
  lttng start
  "$emitter" "$@"
  lttng stop
} >/dev/null
babeltrace2 --color=never --no-delta --clock-seconds --names=context,payload "$scratch" |
  sed -E 's/^(\[[0-9.]+\]) [^ ]+ /\1 synthetic /'
