#!/bin/bash
# Fuzzes the project's own parsers with libFuzzer, ASan and UBSan, one after another.
# Usage: tools/scripts/fuzz.sh [SECONDS] [config|safetensors|idx|npy|csv]...
# Needs clang and a finished build without CMAKE_UNITY_BUILD, which supplies all but the parsers.
# Corpora and findings go to build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-300}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(csv npy idx safetensors config)
compiler=${FUZZ_CXX:-clang++}
out=build/fuzz
flags=(-std=c++20 -O1 -gline-tables-only -Iinclude -Isrc -Itests -D_GLIBCXX_ASSERTIONS
  "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all)
mkdir -p $out

# Compiles the given sources as one file, unless that has been done since they last changed.
instrument() {
  local object=$out/$1.o
  shift
  [ -e "$object" ] && [ -z "$(find "$@" -newer "$object")" ] && return
  printf '#include "%s"\n' "$@" | "$compiler" "${flags[@]}" -I. -x c++ -c - -o "$object"
}

instrument io src/io/{array,csv_reader,format,gzip,idx,json,npy,safetensors,stream}.cpp
instrument data src/data/{arrays,label*,levels,part,table*}.cpp
instrument model src/model/{build,config,field,hints,keys,model_file,sections,sizing,tensors,values}.cpp
instrument entry tests/fuzz/targets.cpp tests/fuzz/libfuzzer/entry.cpp
read -ra libraries < <(pkg-config --libs fmt icu-uc libisal libxxhash libzip)
"$compiler" "${flags[@]}" $out/*.o build/libconvnet.a "${libraries[@]}" -l:libgomp.so.1 -o $out/fuzzer

for target in "${targets[@]}"; do
  mkdir -p "$out/$target"
  FUZZ_TARGET=$target FUZZ_CORPUS=$out/$target $out/fuzzer "$out/$target" \
    -max_total_time="$seconds" -max_len=4096 -print_final_stats=1 -artifact_prefix="$out/$target-"
done
