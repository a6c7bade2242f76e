#!/usr/bin/env bash
# Prints the option that gives Clang's tools the C++ library of the default GCC, wherever that lies.
set -euo pipefail
echo "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
