#!/usr/bin/env bash
# Installs what is missing, builds and runs every test. The arguments go to CMake's configure step.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh build test
scripts/build.sh -DBUILD_TESTING=ON "$@"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
