#!/usr/bin/env bash
# Installs what is missing, builds, and runs a Neat program on the simulated chip.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh
build/bin/mlasim run "$@" -- build/bin/demo build/models/stripes.tar.gz
