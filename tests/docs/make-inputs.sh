#!/usr/bin/env bash
# Fills the current folder with a small version of each file that the docs' commands take as given.
set -euo pipefail
checkout=$(dirname "${BASH_SOURCE[0]}")/../..

idx2png "$checkout/data/mnist-sample" --limit 100 --out scans
png2idx scans --out sets/mnist
ln -s mnist sets/fashion-mnist
ln -s mnist sets/cifar10
ln -s scans breastmnist.npz
mkdir -p data sets/emnist
ln -s ../sets/mnist data/mnist-sample
for file in sets/mnist/*; do
  cp "$file" "sets/emnist/emnist-letters-${file##*/}"
  cp "$file" .
done
for folder in photos my-digits drawings; do ln -s scans/train $folder; done
pictures=(scans/test/*/*.png)
for file in digit.png my-digit.jpg page.png; do cp "${pictures[0]}" $file; done

# table PART: a label and 784 pixels in each row
table() {
  echo "label,$(seq -s , -f 'pixel%g' 0 783)"
  paste -d '' <(gzip -dc "$1"-labels-* | od -An -v -tu1 -j8 -w1) \
    <(gzip -dc "$1"-images-* | od -An -v -tu1 -j16 -w784) | sed -E 's/^ +//; s/ +/,/g'
}
table train >train.csv
table t10k >test.csv
cmake -E tar cf digit-recognizer.zip --format=zip train.csv test.csv

# ini_block PAGE N: so that the configs and plans which the docs show are run too
ini_block() { awk -v n="$2" '/^```/ && on { exit } on; /^```ini/ && !--n { on = 1 }' "$checkout/docs/$1"; }
ini_block config.md 1 >my.cfg
ini_block sweeps.md 1 >my.sweep
ini_block studies.md 1 >paper.sweep
ini_block studies.md 2 >applied.sweep
cp my.cfg colour.cfg

for seed in 1 2 3; do convnet-train --arch fcn --data "$PWD/sets/mnist" --seed $seed; done
for name in fcn first; do cp -r runs/fcn-001 runs/$name; done
cp runs/fcn/model.safetensors .
