#!/usr/bin/env bash
# Fails if an include points against the order of the modules in docs/architecture.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

declare -A may_use=(
  [core]="core"
  [io]="core|io"
  [config]="core|io|config"
  [model]="core|io|config|model"
  [data]="core|io|data"
  [engine]="core|config|model|engine"
  [eval]="core|io|config|model|data|engine|eval"
  [predict]="core|io|config|model|data|eval|predict"
  [train]="core|io|config|model|data|engine|eval|predict|train"
  [sweep]="core|io|config|model|data|eval|train|sweep"
  [doctor]="core|io|config|model|data|eval|train|doctor"
  [report]="core|io|config|model|data|eval|predict|train|sweep|report"
)
# Three public headers lie where programs include them from, not under their module's name.
by_module='s,convnet/model/config\.h,convnet/config/config.h,g
           s,convnet/train/(scorer|evaluation)\.h,convnet/eval/\1.h,g'

includes=$(grep -rnE '^#include ".*/' src include | sed -E "$by_module")
faults=$(
  for folder in src/*/; do
    module=$(basename "$folder")
    allowed=${may_use[$module]:?is a module that this script does not list}
    grep -E "^(src|include/convnet)/$module/" <<<"$includes" |
      grep -vE "\"(convnet/)?($allowed)/" || true
  done
  grep -rnE '^#include "' include | grep -v '"convnet/' || true
  grep -rnE '^#include <(oneapi|dnnl|hwy)' src include tools | grep -v '^src/engine/' || true
  grep -rn --include='*.cpp' 'print(stderr' tools || true # it throws, where cli::note does not
  grep -rnE '^#include <boost/program_options' src include || true
)
if [[ -n $faults ]]; then
  printf 'These lines break the rules for modules:\n%s\n' "$faults" >&2
  exit 1
fi
