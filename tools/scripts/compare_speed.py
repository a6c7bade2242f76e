#!/usr/bin/env python3
"""Measures convnet beside PyTorch and ONNX Runtime, and prints Markdown tables.

All sides run the same model file on the same threads, with the batch in memory and plain SGD. They
take turns, and each figure is the median of its turns. PyTorch gets the faster of its two memory
layouts, nn.Linear for dense layers where that is faster, and a fused optimizer.
"""

import argparse
import importlib.util
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import speed_cases
from odd_shapes import output_of
from speed_cases import Case

TABLES = {
    "cifar": "training five networks on 32x32 pictures",
    "random": "training random graphs",
    "small": "the reference network, and other small ones",
    "forward": "the five networks, forward only",
    "memory": "peak memory in training",
    "extras": "what activations, Muon and augmentation add to a step",
}
EXTRAS = {
    "GELU": ["net.activation=gelu"],
    "SiLU": ["net.activation=silu"],
    "Muon": ["train.optimizer=muon"],
    "shifts, flips and cutout": ["augment.translate=4", "augment.flip=true", "augment.cutout=8"],
}
# Without this, glibc returns freed tensors to the kernel and the peers pay for new pages.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}
LAYOUTS = ["contiguous_format", "channels_last"]

# Takes one turn, and gives its images a second.
Side = Callable[[], float]
Turns = list[float]


class Child:
    """A program that answers each line with a line."""

    def __init__(self, command: list[str], environment: dict[str, str] | None = None) -> None:
        self.command = command
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment
        )

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        return line or sys.exit(f"{shlex.join(self.command)} has failed")

    def ask(self, request: object = None) -> Any:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.answer())

    def call(self, method: str, **arguments: object) -> Any:
        return self.ask([method, arguments])

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6


class Bench:
    """Sets up the sides of a comparison."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options = options
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.pytorch = stack.enter_context(self.start_peer([sys.executable], KEEP_MEMORY))
        self.onnx = None
        if options.onnx_python:
            peer = self.start_peer(shlex.split(options.onnx_python), KEEP_MEMORY)
            self.onnx = stack.enter_context(peer)
        glance = ["--arch", "fcn", "--seconds", 0.01, "--predict", "none", "--json"]
        self.about = json.loads(output_of(options.bench, *glance))
        self.runs: dict[tuple[object, ...], Path] = {}
        self.layouts: dict[Case, str] = {}

    def start_peer(self, python: list[str], settings: dict[str, str]) -> Child:
        script = Path(__file__).with_name("speed_peer.py")
        others = {key: value for key, value in os.environ.items() if key not in KEEP_MEMORY}
        return Child([*python, str(script), str(self.options.threads)], others | settings)

    def heading(self) -> str:
        peers = f"PyTorch {self.pytorch.call('version', module='torch')}"
        if self.onnx:
            peers += f", ONNX Runtime {self.onnx.call('version', module='onnxruntime')}"
        else:
            peers += " (no ONNX Runtime: see --onnx-python)"
        return (
            f"{peers}. {self.options.threads} threads, {self.about['instruction_set']}, "
            f"{'with' if self.about['native_bf16'] else 'no'} native bf16. Each figure is the "
            f"median of {self.options.turns} turns; in brackets are the turns' extreme ratios."
        )

    def config_of(self, case: Case) -> Path:
        config = self.folder / "case.cfg"
        recipe = speed_cases.section("train", optimizer="sgd", batch_size=case.batch)
        config.write_text(case.network + recipe)
        return config

    def model_of(self, case: Case) -> Path:
        """The peers load what convnet writes, so all run the very same network."""
        key = (case.network, case.shape)
        if key not in self.runs:
            run = self.runs[key] = self.folder / f"run{len(self.runs)}"
            channels, height, width = case.shape
            count, data = speed_cases.CLASSES, self.folder / "noise.npz"
            noise = np.random.default_rng(0).integers(256, size=(count, height, width, channels))
            np.savez(data, x_train=noise.astype(np.uint8), y_train=np.arange(count))
            train = [self.options.bench.with_name("convnet-train"), "--arch", self.config_of(case)]
            settings = ["--epochs", 0, "--set", "data.validation=0"]
            output_of(*train, "--data", data, "--out", run, *settings)
        return self.runs[key] / "model.safetensors"

    def start_convnet(self, case: Case, *settings: str) -> Child:
        options = self.options
        command = [options.bench, "--paced", "--arch", self.config_of(case)]
        command += ["--input", "x".join(map(str, case.shape)), *["--infer"] * case.infer]
        command += ["--threads", options.threads, "--seconds", options.seconds]
        command += [word for setting in settings for word in ("--set", setting)]
        child = Child([str(word) for word in command])
        child.answer()
        return child

    def load_pytorch(self, peer: Child, case: Case, bf16: bool, layouts: list[str]) -> str:
        name = "bf16" if bf16 else "f32"
        work = {"shape": [case.batch, *case.shape], "infer": case.infer, "bf16": bf16}
        model = str(self.model_of(case))
        layout = peer.call("load_pytorch", name=name, model=model, layouts=layouts, **work)
        self.layouts.setdefault(case, layout)
        return name

    @contextmanager
    def loaded(self, peer: Child, name: str, case: Case) -> Iterator[Side]:
        yield lambda: case.batch * peer.call("measure", name=name, seconds=self.options.seconds)
        peer.call("unload", name=name)

    def in_turns(self, sides: dict[str, Side]) -> dict[str, Turns]:
        rounds = [[side() for side in sides.values()] for _ in range(self.options.turns)]
        return {name: [turns[index] for turns in rounds] for index, name in enumerate(sides)}

    def compare(self, case: Case, with_bf16: bool) -> dict[str, Turns]:
        sides: dict[str, Side] = {}
        with ExitStack() as stack:
            for precision in ["f32", "bf16"] if with_bf16 else ["f32"]:
                suffix = " bf16" * (precision == "bf16")
                ours = stack.enter_context(self.start_convnet(case, f"net.precision={precision}"))
                sides["convnet" + suffix] = ours.ask
                name = self.load_pytorch(self.pytorch, case, precision == "bf16", LAYOUTS)
                sides["PyTorch" + suffix] = stack.enter_context(
                    self.loaded(self.pytorch, name, case)
                )
            if case.infer and self.onnx:
                model = self.model_of(case)
                exported = model.with_suffix(".onnx")
                output_of(self.options.bench.with_name("convnet-export"), model, "--onnx", exported)
                shape = [case.batch, *case.shape]
                self.onnx.call("load_onnx", name="onnx", model=str(exported), shape=shape)
                sides["ONNX Runtime"] = stack.enter_context(self.loaded(self.onnx, "onnx", case))
            return self.in_turns(sides)

    def peak_megabytes(self, case: Case) -> tuple[float, float]:
        """Of a new process on each side. PyTorch's gives freed memory back, as it usually does."""
        with self.start_convnet(case) as ours:
            ours.ask()
            our_peak = ours.peak_megabytes()
        with self.start_peer([sys.executable], {}) as theirs:
            self.load_pytorch(theirs, case, False, [self.layouts.get(case, LAYOUTS[-1])])
            return our_peak, theirs.peak_megabytes()


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def ratio_of(ours: Turns, theirs: Turns) -> tuple[float, str]:
    ratio = median(ours) / median(theirs)
    each = [one / other for one, other in zip(ours, theirs, strict=True)]
    return ratio, f"{ratio:.2f} ({min(each):.2f} to {max(each):.2f})"


def speed_table(bench: Bench, title: str, cases: list[Case], with_bf16: bool = False) -> None:
    """A ratio is of our fastest side to the peers' fastest, among f32 ones and then among all."""
    columns = ["convnet", "PyTorch"]
    columns += ["ONNX Runtime"] * bool(bench.onnx and any(case.infer for case in cases))
    columns += ["convnet bf16", "PyTorch bf16"] * with_bf16
    ratios: dict[str, list[float]] = {"Ratio in f32": []}
    if with_bf16:
        ratios["At fastest"] = []
    print_head(f"{title}, images a second", *columns, *ratios)
    for case in cases:
        turns = bench.compare(case, with_bf16)
        cells = [f"{median(turns[name]):,.0f}" if name in turns else "" for name in columns]
        for kind, earlier in ratios.items():
            names = [name for name in turns if kind == "At fastest" or "bf16" not in name]
            ours = max((turns[name] for name in names if "convnet" in name), key=median)
            theirs = max((turns[name] for name in names if "convnet" not in name), key=median)
            ratio, text = ratio_of(ours, theirs)
            earlier.append(ratio)
            cells.append(text)
        print_row(case.name, *cells)
    if len(cases) == 1:
        return
    blanks = [""] * len(columns)
    print_row("geometric mean", *blanks, *(f"{geometric_mean(r):.2f}" for r in ratios.values()))
    print_row("least", *blanks, *(f"{min(r):.2f}" for r in ratios.values()))


def memory_table(bench: Bench, cases: list[Case]) -> None:
    print_head("Peak memory in training, MB", "convnet", "PyTorch", "Share")
    for case in cases:
        ours, theirs = bench.peak_megabytes(case)
        print_row(case.name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.0%}")


def extras_table(bench: Bench, cases: list[Case]) -> None:
    print_head("Time of a step, against ReLU and SGD", *EXTRAS)
    for case in cases:
        with ExitStack() as stack:
            sides: dict[str, Side] = {
                name: stack.enter_context(bench.start_convnet(case, *settings)).ask
                for name, settings in [("plain", []), *EXTRAS.items()]
            }
            turns = bench.in_turns(sides)
        print_row(case.name, *(ratio_of(turns["plain"], turns[name])[1] for name in EXTRAS))


def parse_options() -> argparse.Namespace:
    listing = "".join(f"\n  {name:9}{meaning}" for name, meaning in TABLES.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"tables:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help="default: all")
    add("--only", metavar="REGEX", help="the rows whose names match, such as 'resnet20|plain8'")
    add("--random", type=int, metavar="SEED", help="of the random graphs; alone, it picks them")
    add("--graphs", type=int, default=8, help="how many random graphs (default: 8)")
    add("--turns", type=int, default=5, help="default: 5")
    add("--seconds", type=float, default=0.6, help="for a turn, at least one step (default: 0.6)")
    add("--threads", type=int, default=2, help="default: 2")
    add("--bench", type=Path, default=Path("build/bin/convnet-bench"))
    add(
        "--onnx-python",
        metavar="COMMAND",
        default=shlex.quote(sys.executable) if importlib.util.find_spec("onnxruntime") else None,
        help="a Python with ONNX Runtime (default: this one, if it has it)",
    )
    options = parser.parse_args()
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"there is no table {min(unknown)!r}; choose from {', '.join(TABLES)}")
    if min(options.graphs, options.turns, options.seconds, options.threads) <= 0:
        parser.error("--graphs, --turns, --seconds and --threads must be above 0")
    if not importlib.util.find_spec("torch"):
        parser.error(f"{sys.executable} has no PyTorch; give make another as PYTHON=...")
    options.tables = options.tables or (list(TABLES) if options.random is None else ["random"])
    return options


def chosen_cases(options: argparse.Namespace) -> dict[str, list[Case]]:
    cifar = speed_cases.cifar_cases()

    def usually(name: str) -> list[Case]:
        return cifar if options.only else [case for case in cifar if case.name == name]

    cases = {
        "cifar": cifar,
        "random": speed_cases.random_cases(options.random or 0, options.graphs),
        "small": speed_cases.small_cases(),
        "forward": speed_cases.forward_cases(),
        "memory": usually("resnet18"),
        "extras": usually("resnet20"),
    }
    return {
        table: rows
        for table in options.tables
        if (rows := [case for case in cases[table] if re.search(options.only or "", case.name)])
    }


def main() -> None:
    options = parse_options()
    tables = chosen_cases(options) or sys.exit(f"no row's name matches {options.only!r}")
    with ExitStack() as stack:
        bench = Bench(options, stack)
        print(bench.heading())
        bf16 = bench.about["native_bf16"]
        for table, cases in tables.items():
            match table:
                case "cifar":
                    speed_table(bench, "Training, batch 128", cases, bf16)
                case "random":
                    speed_table(bench, f"Random graphs, seed {options.random or 0}", cases, bf16)
                case "small":
                    speed_table(bench, "Small networks", cases)
                case "forward":
                    speed_table(bench, "Forward only", cases)
                case "memory":
                    memory_table(bench, cases)
                case "extras":
                    extras_table(bench, cases)


if __name__ == "__main__":
    main()
