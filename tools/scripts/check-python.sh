#!/usr/bin/env bash
# Builds the Python package on the library in build/, and runs the linters and its tests, with a Python
# from conda-forge. Arguments go to pytest. Nothing else may use build/ until the package is built.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

build=$(realpath "${BUILD:-build}")
environment=${PYTHON_ENVIRONMENT:-${XDG_CACHE_HOME:-$HOME/.cache}/convnet-python}
python=$environment/bin/python
if [[ ! -x $environment/bin/pytest ]]; then
  micromamba create -y -q -p "$environment" -c conda-forge python=3.13 nanobind numpy pandas pillow \
    scikit-learn pytorch-cpu nomkl mypy ruff pytest
fi

site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
status=0
cmake -B "$build" -DCONVNET_PYTHON=ON -DPython_EXECUTABLE="$python" >/dev/null &&
  cmake --build "$build" --parallel "$(nproc)" --target convnet_python convnet_commands &&
  cmake --install "$build" --component python --prefix "$site" >/dev/null &&
  cp "$build/compile_commands.json" "$site" || status=$?
# `make` must go on needing no Python.
cmake -B "$build" -DCONVNET_PYTHON=OFF >/dev/null
((status == 0))

sed -n 's/^ *"file": "\(.*\(convnet_python\.dir\|python\/binding\).*\)",\?$/\1/p' "$site/compile_commands.json" |
  xargs -d '\n' clang-tidy-22 -p "$site" --quiet --config-file=.clang-tidy \
    --extra-arg="$(tools/scripts/gcc-for-clang.sh)" --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-error &
tidy=$!
"$environment/bin/ruff" check tools/python
"$environment/bin/mypy" tools/python/convnet tools/python/tests
PYTHONPATH=$site CONVNET_BIN=$build/bin "$python" -m pytest -q -p no:cacheprovider "$@"
wait "$tidy"
