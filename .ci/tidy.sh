#!/usr/bin/env bash
# Runs clang-tidy on all code and tests, or on the targets that match a pattern.
# Usage: tidy.sh [PATTERN]      such as 'convnet_sweep|sweep_test'
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build="build-tidy"
cmake -S . -B $build -G Ninja -DCMAKE_UNITY_BUILD=ON --log-level=WARNING >/dev/null

sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' $build/compile_commands.json | grep -E "${1:-.}" |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p $build --quiet --config-file=.clang-tidy \
    --extra-arg="$(tools/scripts/gcc-for-clang.sh)" --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-error --removed-arg=-fsched-pressure --removed-arg=-fschedule-insns
