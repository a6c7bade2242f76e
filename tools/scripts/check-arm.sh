#!/usr/bin/env bash
# Compiles the engine's kernels for NEON, and runs their tests under emulation.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

tools/scripts/install-packages.sh qemu-user googletest
# Debian's cross compiler is too old for C++23.
cross=${XDG_CACHE_HOME:-$HOME/.cache}/convnet-arm
cxx=$cross/bin/aarch64-conda-linux-gnu-g++
[[ -x $cxx ]] || micromamba create -y -q -p "$cross" -c conda-forge 'gxx_impl_linux-aarch64>=15'
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# Highway, fmt and Random123 are needed only as headers, so the host's serve.
gtest=/usr/src/googletest/googletest
compile=("$cxx" -std=c++23 -idirafter /usr/include -ffp-contract=off -DHWY_COMPILE_ONLY_STATIC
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
"$cxx" -pthread -static-libstdc++ -static-libgcc "$out"/*.o -o "$out/kernels_test"
qemu-aarch64 -L "$cross/aarch64-conda-linux-gnu/sysroot" "$out/kernels_test" --gtest_brief=1
