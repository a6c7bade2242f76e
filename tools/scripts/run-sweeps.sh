#!/usr/bin/env bash
# Runs the shipped sweeps one after another, into $SWEEP_OUT (default: runs/). Arguments go to each
# convnet-sweep call, as in `run-sweeps.sh --dry-run` or `run-sweeps.sh --slurm -- --time=30`.
# Running it again resumes. $CONVNET_BIN is where the commands are (default: build/bin).
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
sweep=${CONVNET_BIN:-$root/build/bin}/convnet-sweep
out=${SWEEP_OUT:-runs}

for plan in tanh_vs_relu weight_seeds init_vs_activation trainability stride_vs_pooling; do
  printf '\n== %s ==\n' "$plan"
  "$sweep" "$root/experiments/$plan.sweep" --out "$out/$plan" "$@"
done
