#!/usr/bin/env bash
# Runs the worker team and the engine's executor under ThreadSanitizer. It takes Clang, because
# LLVM's OpenMP library tells the sanitizer where threads meet and GCC's does not.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

tools/scripts/install-packages.sh clang-22 libclang-rt-22-dev libomp-22-dev
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

flags=(-std=c++23 "$(tools/scripts/gcc-for-clang.sh)" -g1 -fsanitize=thread -fopenmp -Iinclude -Isrc)
for source in tests/engine/program_test.cpp src/engine/{arena,memory,program}.cpp \
  src/core/{buffer,allowance,random,rehearsal,team}.cpp; do
  echo "$source -o $out/$(basename "$source").o"
done | xargs -L 1 -P "$(nproc)" clang++-22 "${flags[@]}" -c
clang++-22 "${flags[@]}" "$out"/*.o -lgtest_main -lgtest -lfmt -o "$out/program_test"

# The OpenMP library is not instrumented itself. Archer is the part that speaks to the sanitizer.
export OMP_TOOL_LIBRARIES=/usr/lib/llvm-22/lib/libarcher.so
TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1" \
  "$out/program_test" --gtest_brief=1 --gtest_repeat=3
