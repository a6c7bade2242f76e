#!/usr/bin/env bash
# Compiles the engine's kernels for NEON, and runs their tests under emulation.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

tools/scripts/install-packages.sh g++-aarch64-linux-gnu qemu-user googletest
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# Highway, fmt and Random123 are needed only as headers, so the host's serve.
gtest=/usr/src/googletest/googletest
compile=(aarch64-linux-gnu-g++ -std=c++20 -ffp-contract=off -DHWY_COMPILE_ONLY_STATIC
  -Iinclude -Isrc -Itests -isystem "$gtest/include" -isystem "$gtest" -c)
{
  printf -- '-O0 %s\n' tests/engine/kernels_test.cpp "$gtest"/src/{gtest-all,gtest_main}.cc \
    tests/engine/arm/one_target.cpp src/engine/stencil.cpp src/core/{buffer,random}.cpp
  printf -- '-O1 %s\n' src/engine/kernels/*.cpp
} | while read -r level source; do
  echo "$level $source -o $out/$(basename "$source").o"
done | xargs -L 1 -P "$(nproc)" "${compile[@]}"

# The optimizers' kernels have their tests elsewhere, so they are only compiled.
rm "$out/updates.cpp.o"
aarch64-linux-gnu-g++ -pthread "$out"/*.o -o "$out/kernels_test"
qemu-aarch64 -L /usr/aarch64-linux-gnu "$out/kernels_test" --gtest_brief=1
