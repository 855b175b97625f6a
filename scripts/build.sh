#!/usr/bin/env bash
# Installs what is missing and builds into build/. The arguments go to CMake's configure step.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh build
scripts/fetch-onnxruntime.sh build/deps/onnxruntime
[[ -f build/CMakeCache.txt ]] || set -- -G Ninja -DBUILD_TESTING=OFF "$@"
cmake -S . -B build --log-level=WARNING "$@"
cmake --build build --parallel "$(nproc)"
