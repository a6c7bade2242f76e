#!/usr/bin/env bash
# Runs clang-tidy on all code and tests, or on the targets that match a pattern.
# Usage: tidy.sh [PATTERN]      such as 'convnet_sweep|sweep_test'
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build="build-tidy"
cmake -S . -B $build -G Ninja -DCMAKE_UNITY_BUILD=ON --log-level=WARNING >/dev/null
if [[ ! $build/own_code.so -nt .ci/own_code.cpp ]]; then
  read -ra flags < <(llvm-config --cxxflags)
  c++ -shared -fPIC "${flags[@]}" .ci/own_code.cpp -o $build/own_code.so
fi

sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' $build/compile_commands.json | grep -E "${1:-.}" |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p $build --quiet --config-file=.clang-tidy \
    --load=$build/own_code.so --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error
