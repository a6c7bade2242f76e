#!/usr/bin/env bash
# Fails if an include points against the order of the modules in docs/architecture.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

declare -A may_use=(
  [core]="core"
  [io]="core|io"
  [model]="core|io|model"
  [data]="core|io|data"
  [engine]="core|model|engine"
  [train]="core|io|model|data|engine|train"
  [study]="core|io|model|data|engine|train|study"
  [report]="core|io|model|data|train|study|report"
)

faults=$(
  for folder in src/*/; do
    module=$(basename "$folder")
    grep -rnE '^#include ".*/' "src/$module" "include/convnet/$module" |
      grep -vE "\"(convnet/)?(${may_use[$module]})/" || true
  done
  grep -rnE '^#include <(oneapi|dnnl|hwy)' src include tools | grep -v '^src/engine/' || true
  grep -rnE '^#include <boost/program_options' src include || true
)
if [[ -n $faults ]]; then
  printf 'These includes point the wrong way:\n%s\n' "$faults" >&2
  exit 1
fi
