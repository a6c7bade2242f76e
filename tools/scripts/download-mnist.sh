#!/bin/bash
# Downloads full MNIST into a folder. MIRROR replaces the public mirrors with a URL of your own.
# Usage: [MIRROR=URL] tools/scripts/download-mnist.sh FOLDER
set -euo pipefail

folder=${1:?usage: [MIRROR=URL] download-mnist.sh FOLDER}
mirrors=(https://ossci-datasets.s3.amazonaws.com/mnist
  https://storage.googleapis.com/cvdf-datasets/mnist)
[ -z "${MIRROR:-}" ] || mirrors=("${MIRROR%/}")

# Of the unpacked bytes, since mirrors pack the same files differently.
declare -A sha256=(
  [train-images-idx3-ubyte.gz]=ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db
  [train-labels-idx1-ubyte.gz]=65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5
  [t10k-images-idx3-ubyte.gz]=0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7
  [t10k-labels-idx1-ubyte.gz]=ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2
)

fail() {
  echo "download-mnist: $1" >&2
  exit 1
}

is_sound() {
  local sum
  [ -f "$1" ] && sum=$(gzip -dc <"$1" 2>/dev/null | sha256sum) &&
    [ "${sum%% *}" = "${sha256[${1##*/}]}" ]
}

fetch() {
  local name=$1 mirror
  for mirror in "${mirrors[@]}"; do
    echo "fetching $mirror/$name" >&2
    curl --fail --location --silent --show-error --retry 2 --connect-timeout 20 \
      --speed-limit 1000 --speed-time 60 --max-filesize 64M \
      --output "$draft/$name" --url "$mirror/$name" || continue
    is_sound "$draft/$name" && return
    echo "$mirror/$name has the wrong checksum: it is cut off, an error page or other data" >&2
  done
  fail "could not fetch $name; $folder is unchanged. MIRROR=URL names another source"
}

# Files wait in a hidden folder until all are sound, so a part is never taken for the whole.
mkdir -p -- "$folder"
draft=$(mktemp -d -- "$folder/.download-XXXXXX")
trap 'rm -rf -- "$draft"; rmdir -- "$folder" 2>/dev/null || true' EXIT

fetched=()
for name in "${!sha256[@]}"; do
  is_sound "$folder/$name" && continue
  command -v curl >/dev/null || fail "curl is needed; install it and try again"
  fetch "$name"
  fetched+=("$draft/$name")
done
# A file that is replaced may be someone's own data, so it is kept as NAME.~1~.
[ ${#fetched[@]} -eq 0 ] || mv --backup=numbered -- "${fetched[@]}" "$folder"
echo "MNIST is in $folder, and its checksums are right"
