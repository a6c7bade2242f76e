#!/usr/bin/env python3
"""Times the installed Python package: training from arrays against convnet-train, predicting one
picture, and every call on few and on many pictures."""

import argparse
import json
import pickle
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import convnet

#: So little arithmetic that the time of everything around it shows.
SMALL = """
[conv]
filters = 8
size = 7
stride = 7
[conv]
filters = classes
size = full
[train]
epochs = 1
batch_size = 128
"""


def pictures(count: int) -> tuple[Any, Any]:
    """Noise, with a bright row that tells the class."""
    random = np.random.default_rng(count)
    x, y = random.integers(0, 128, (count, 28, 28), np.uint8), random.integers(0, 10, count)
    x[np.arange(count), 2 * y + 4] = 255
    return x, y


def against_command(bin: Path, folder: Path, threads: int, rounds: int) -> None:
    x, y = pictures(30_000)
    np.savez(folder / "data.npz", x_train=x, y_train=y)
    rows: dict[str, list[tuple[float, float]]] = {"command": [], "arrays": []}
    for number in range(rounds):
        command = [f"{bin}/convnet-train", "--arch=fcn", f"--data={folder}/data.npz", "--json"]
        command += ["--epochs=1", f"--threads={threads}", f"--out={folder}/command{number}"]
        start = time.perf_counter()
        record = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        rows["command"].append((record["train_images_per_second"], time.perf_counter() - start))
        start = time.perf_counter()
        out, settings = folder / f"arrays{number}", {"train.epochs": 1}
        run = convnet.train("fcn", (x, y), set=settings, out=out, threads=threads, verbose=False)
        rows["arrays"].append((run.record["train_images_per_second"], time.perf_counter() - start))
    print(f"fcn, one epoch of {len(x):,} pictures; medians of {rounds}")
    for name, figures in rows.items():
        speed, seconds = map(statistics.median, zip(*figures, strict=True))
        print(f"  {name:8}{speed:9,.0f} images/s{seconds:7.2f} s in all")


def one_picture(threads: int) -> None:
    def microseconds(arch: str, picture: Any, threads: int) -> float:
        run = convnet.train(arch, (x, y), set={"train.epochs": 0}, threads=threads, verbose=False)
        times = []
        for _ in range(3000):
            start = time.perf_counter()
            run.model.predict(picture)
            times.append(time.perf_counter() - start)
        return 1e6 * statistics.median(times)

    x, y = pictures(100)
    idle = "[conv]\nfilters = classes\nsize = 1\nstride = 28"
    print(f"predict on one picture; median microseconds on 1 and {threads} threads")
    for name, arch, picture in (
        ("fcn, bytes", "fcn", x[0]),
        ("fcn, float32", "fcn", x[0] / np.float32(255)),
        ("overhead (a network of 10 weights), bytes", idle, x[0]),
    ):
        print(f"  {name:44}", *(f"{microseconds(arch, picture, n):7.1f}" for n in (1, threads)))


def calls_on(count: int, folder: Path, threads: int) -> dict[str, Callable[[], object]]:
    x, y = pictures(count)
    floats, words = x / np.float32(255), np.array(list("abcdefghij"))[y]
    objects, fortran = words.astype(object), np.asfortranarray(x)
    planes = np.ascontiguousarray(x[: count // 3 * 3].reshape(-1, 3, 28, 28))
    (folder / "small.cfg").write_text(SMALL)
    plan = f"[sweep]\narch = {folder}/small.cfg\nseeds = 2\n"

    def train(x: Any, y: Any, **options: Any) -> convnet.Run:
        return convnet.train(SMALL, (x, y), threads=threads, verbose=False, **options)

    model = train(x, y).model
    model.save(folder / "model.safetensors")
    model.to_torch()  # the import is no part of the time
    classifier = convnet.Classifier(SMALL, threads=threads)
    return {
        "train": lambda: train(x, y),
        "train with a test part": lambda: train(x, y, test=(x, y)),
        "train, float32": lambda: train(floats, y),
        "train, labels as text": lambda: train(x, words),
        "train, labels as objects": lambda: train(x, objects),
        "train, with groups": lambda: train(x, y, groups=np.arange(count) // 7),
        "train, a third as many, NCHW": lambda: train(planes, y[: len(planes)]),
        "sweep of 2 runs": lambda: convnet.sweep(plan, (x, y), threads=threads, verbose=False),
        "predict": lambda: model.predict(x),
        "predict, float32": lambda: model.predict(floats),
        "predict, Fortran order": lambda: model.predict(fortran),
        "predict_proba": lambda: model.predict_proba(x),
        "scores": lambda: model.scores(x),
        "features": lambda: model.features(x, "conv1"),
        "save": lambda: model.save(folder / "model.safetensors"),
        "load": lambda: convnet.load(folder / "model.safetensors"),
        "export": lambda: model.export(folder / "model.onnx"),
        "to_torch": model.to_torch,
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(model)),
        "Classifier.fit": lambda: classifier.fit(x, y),
        "Classifier.predict": lambda: classifier.predict(x),
    }


def every_call(counts: list[int], folder: Path, threads: int, clock: Callable[[], float]) -> None:
    seconds: dict[str, list[float]] = {}
    for count in counts:
        for name, call in calls_on(count, folder, threads).items():
            start = clock()
            call()
            seconds.setdefault(name, []).append(clock() - start)
    print(f"{'milliseconds, with a small network':34}", *(f"{count:10,}" for count in counts))
    for name, times in seconds.items():
        print(f"  {name:32}", *(f"{1e3 * taken:10,.1f}" for taken in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the commands' folder")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7, help="of training against the command")
    parser.add_argument("--counts", type=int, nargs="+", default=[700, 700_000])
    parser.add_argument("--cpu", action="store_true", help="time the calls by processor time")
    parser.add_argument("--only", choices=["command", "picture", "calls"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        if options.only in (None, "command"):
            against_command(options.bin, Path(name), options.threads, options.rounds)
        if options.only in (None, "picture"):
            one_picture(options.threads)
        if options.only in (None, "calls"):
            clock = time.process_time if options.cpu else time.perf_counter
            every_call(options.counts, Path(name), options.threads, clock)


if __name__ == "__main__":
    main()
