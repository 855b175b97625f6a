#!/usr/bin/env bash
# Makes sure that the build can find ONNX Runtime, fetching it into DEST if there is none.
set -euo pipefail

# The newest CPU build that runs on Debian 12's libstdc++.
readonly version=1.20.1

if [[ $# -ne 1 || $1 == -* ]]; then
  echo "usage: $0 DEST    (such as build/deps/onnxruntime)" >&2
  exit 2
fi
dest=$(realpath -m "$1")

for root in "${MLASIM_ONNXRUNTIME_ROOT:-$dest}" "$dest" /usr/local /usr; do
  if [[ -e $root/lib/libonnxruntime.so || -e $root/lib/x86_64-linux-gnu/libonnxruntime.so ]]; then
    exit 0
  fi
done

if ! client=$(command -v micromamba || command -v mamba || command -v conda); then
  cat >&2 <<EOF
mlasim needs ONNX Runtime, which this system does not have. Do one of these, then try again:
  - put micromamba, mamba or conda on the PATH, and it is fetched from conda-forge;
  - install libonnxruntime-dev (Debian 13, Ubuntu 25.04 and later);
  - unpack onnxruntime-linux-x64-$version.tgz, from ONNX Runtime's releases on GitHub, and set
    MLASIM_ONNXRUNTIME_ROOT to that folder.
EOF
  exit 1
fi

mkdir -p "$(dirname "$dest")"
work=$(mktemp -d "$dest.XXXXXX")
trap 'rm -rf "$work"' EXIT

echo "Fetching ONNX Runtime $version from conda-forge" >&2
# A package cache of its own, since the licence stays there and is not linked into the environment.
CONDA_PKGS_DIRS=$work/packages "$client" create --yes --quiet --prefix "$work/env" --no-deps \
  --override-channels --channel conda-forge "onnxruntime-cpp=$version=*_cpu" >&2

mkdir -p "$work/taken/lib"
cp -RL "$work/env/include" "$work/taken/"
cp -L "$work/env/lib/libonnxruntime.so" "$work/taken/lib/"
find "$work/packages" -path '*/onnxruntime-cpp-*/info/licenses/LICENSE' -exec cp {} "$work/taken/" \;
mv -T "$work/taken" "$dest"
