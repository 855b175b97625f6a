#!/usr/bin/env bash
# Runs clang-tidy on everything that build/ compiles, and fails if a source file is not among it.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t units < <(sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/compile_commands.json |
  grep -v "^$PWD/build/.*/generated/" | sort -u)

# A unity unit lists its files in #include lines.
covered=$(printf '%s\n' "${units[@]}" && grep -h '^#include "/' "${units[@]}" | cut -d '"' -f 2)
missed=$(git ls-files '*.c' '*.cpp' | sed "s|^|$PWD/|" | grep -vxFf <(echo "$covered") || true)
if [[ -n $missed ]]; then
  printf 'build/ does not compile these; configure it as .ci/run does:\n%s\n' "$missed" >&2
  exit 1
fi

printf '%s\0' "${units[@]}" |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --config-file=.clang-tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
    2> >(grep -v ' generated\.$' >&2)
