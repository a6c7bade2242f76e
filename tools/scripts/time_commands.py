#!/usr/bin/env python3
"""Times each whole command on MNIST's files, cut down and repeated, and prints a Markdown table."""

import argparse
import gzip
import shutil
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

PLAN = "[sweep]\narch = fcn\nseeds = 2\n[set]\ntrain.epochs = 1\n"
TEST = "data/t10k-images-idx3-ubyte"
#: In order, since later ones read what earlier ones wrote. Each turn makes its --out afresh.
COMMANDS = {
    "`convnet-train --dry-run`": "convnet-train --arch fcn --data data --dry-run --out none",
    "`convnet-train --epochs 1`": "convnet-train --arch fcn --data data --epochs 1 --out runs/a",
    "`convnet-sweep`, two such runs": "convnet-sweep two.sweep --data data --out runs/two",
    "`convnet-doctor`": "convnet-doctor --arch fcn --data data",
    "`convnet-eval`": "convnet-eval runs/a",
    "`convnet-predict`, an IDX file": f"convnet-predict runs/a {TEST}",
    "`idx2png`": f"idx2png {TEST} data/t10k-labels-idx1-ubyte --out pictures",
    "`convnet-predict`, PNG files": "convnet-predict runs/a pictures",
    "`png2idx`": "png2idx pictures --out packed",
    "`convnet-report`, the run": "convnet-report runs/a",
    "`convnet-report`, the sweep": "convnet-report runs/two",
    "`convnet-export`": "convnet-export runs/a --onnx model.onnx",
}


def write_data(mnist: Path, folder: Path, pictures: int) -> None:
    folder.mkdir()
    for part, count in [("train", pictures * 6 // 7), ("t10k", pictures // 7)]:
        for kind, header, size in [("images-idx3", 16, 784), ("labels-idx1", 8, 1)]:
            name = f"{part}-{kind}-ubyte"
            file = next(mnist.glob(name + "*"))
            whole = gzip.decompress(file.read_bytes()) if file.suffix else file.read_bytes()
            body = whole[header:] * (count * size // (len(whole) - header) + 1)
            start = whole[:4] + struct.pack(">I", count) + whole[8:header]
            (folder / name).write_bytes(start + body[: count * size])


def seconds_of(words: list[str], folder: Path) -> float:
    if "--out" in words:
        shutil.rmtree(folder / words[-1], ignore_errors=True)
    start = time.perf_counter()
    outcome = subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if outcome.returncode != 0:
        raise SystemExit(f"{' '.join(words)}: {outcome.stderr.decode()}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder with the four IDX files")
    parser.add_argument("--sizes", type=int, nargs="+", default=[700, 70_000, 700_000])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    options = parser.parse_args()

    rows = {name: [name] for name in COMMANDS}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            write_data(options.mnist, folder / "data", size)
            (folder / "two.sweep").write_text(PLAN)
            for name, line in COMMANDS.items():
                program, *arguments = line.split()
                words = [str(options.bin.resolve() / program), *arguments]
                turns = [seconds_of(words, folder) for _ in range(options.turns)]
                rows[name].append(f"{statistics.median(turns):.2f}")
    print("| Seconds |", " | ".join(f"{size:,} pictures" for size in options.sizes), "|")
    print("|---|" + "--:|" * len(options.sizes))
    for cells in rows.values():
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
