#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, ASan and UBSan, one target after another.
# Usage: tools/scripts/fuzz.sh [SECONDS [pictures|tables|files|networks]...]
# Needs clang-22, libclang-rt-22-dev and libomp-22-dev.
# The build, the corpora and any findings go to build-fuzz/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

seconds=${1:-300}
# libFuzzer would read anything else as 0, and never stop.
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "fuzz.sh: '$seconds' is not a number of seconds; that goes before the targets" >&2
  exit 2
fi
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(pictures tables files networks)
out=build-fuzz

cmake -S . -B $out -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_FLAGS="$(tools/scripts/gcc-for-clang.sh)" \
  -DCMAKE_UNITY_BUILD=ON -DCONVNET_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link"
cmake --build $out --target fuzzer

for target in "${targets[@]}"; do
  mkdir -p "$out/corpus/$target"
  # A picture at the limit of docs/limits.md takes a few gigabytes.
  FUZZ_TARGET=$target FUZZ_CORPUS=$out/corpus/$target $out/tests/fuzzer "$out/corpus/$target" \
    -max_total_time="$seconds" -max_len=8192 -rss_limit_mb=6144 -timeout=120 -print_final_stats=1 \
    -print_funcs=0 -artifact_prefix="$out/$target-"
done
