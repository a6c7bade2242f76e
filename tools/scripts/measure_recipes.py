#!/usr/bin/env python3
"""Trains each shipped config over its seeds, one run at a time, then prints the table of
docs/recipes.md and draws its chart. Runs that have finished are kept. Needs matplotlib."""

import argparse
import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

CHECKOUT = Path(__file__).resolve().parents[2]
# Each data set's name, and its colour among Okabe and Ito's.
DATA = {
    "mnist": ("MNIST", "#0072b2"),
    "fashion-mnist": ("Fashion-MNIST", "#d55e00"),
    "mnist-sample": ("bundled sample", "#cc79a7"),
    "emnist": ("EMNIST", "#009e73"),
    "cifar10": ("CIFAR-10", "#e69f00"),
}


@dataclass
class Recipe:
    name: str
    data: str
    seeds: int


RECIPES = [
    Recipe("mnist_record", "mnist", 3),
    Recipe("fcn_best", "mnist", 5),
    Recipe("fast99", "mnist", 10),
    Recipe("fcn", "mnist", 5),
    Recipe("mlp500", "mnist", 5),
    Recipe("mlp64_online", "mnist", 5),
    Recipe("mlp32_small", "mnist", 5),
    Recipe("fashion_record", "fashion-mnist", 3),
    Recipe("starter", "mnist-sample", 5),
    Recipe("emnist_mlp1000", "emnist", 5),
    Recipe("cifar_record", "cifar10", 3),
]


@dataclass
class Result:
    recipe: Recipe
    mean: float
    sd: float
    ensemble: float
    seconds: float
    parameters: int


def json_from(*command: object) -> Any:
    words = [*map(str, command), "--json"]
    done = subprocess.run(words, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise SystemExit(done.returncode)  # the command has said why
    return json.loads(done.stdout)


def measure(recipe: Recipe, data: str, commands: Path, out: Path) -> Result:
    folders = [out / f"{recipe.name}-{seed}" for seed in range(1, recipe.seeds + 1)]
    runs = []
    for seed, folder in enumerate(folders, 1):
        where = "--resume" if (folder / "config.cfg").exists() else "--out"
        options = ["--arch", recipe.name, "--data", data, "--seed", seed, where, folder]
        runs.append(json_from(commands / "convnet-train", *options))
    accuracies = [100 * run["test_accuracy"] for run in runs]
    return Result(
        recipe,
        statistics.mean(accuracies),
        statistics.stdev(accuracies),
        100 * json_from(commands / "convnet-eval", *folders)["accuracy"],
        statistics.median(run["seconds"] for run in runs),
        runs[0]["parameters"],
    )


def print_table(results: list[Result]) -> None:
    print("| Config | Data | Parameters | Seeds | Test accuracy (SD) | Ensemble | Time |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for it in results:
        decimals = 2 if it.seconds < 1 else 1 if it.seconds < 10 else 0
        print(
            f"| `{it.recipe.name}` | {DATA[it.recipe.data][0]} | {it.parameters:,} "
            f"| {it.recipe.seeds} | {it.mean:.2f}% ({it.sd:.2f}) | {it.ensemble:.2f}% "
            f"| {it.seconds:.{decimals}f} s |"
        )


def draw_chart(results: list[Result], file: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "convnet"})
    figure, axes = plt.subplots(figsize=(7.5, 4.4), layout="constrained")
    # On the log of the error, so that 99.2% and 99.7% lie as far apart as they are.
    for data, (title, colour) in DATA.items():
        own = [it for it in results if it.recipe.data == data]
        points = [(it.seconds, 100 - it.mean) for it in own]
        if not own:
            continue
        spreads = [it.sd for it in own]
        axes.errorbar(*zip(*points, strict=True), spreads, fmt="o", color=colour, label=title)
        for it, point in zip(own, points, strict=True):
            axes.annotate(it.recipe.name, point, (7, -3), textcoords="offset points")
    axes.set(xscale="log", yscale="log", xlim=(0.05, 3000), ylim=(32, 0.2))
    axes.set(xlabel="time for one run", ylabel="test accuracy, mean and SD over seeds")
    accuracies = [70, 80, 90, 95, 98, 99, 99.5, 99.7]
    axes.set_yticks([100 - it for it in accuracies], [f"{it}%" for it in accuracies])
    axes.set_xticks([0.1, 1, 10, 60, 600], ["0.1 s", "1 s", "10 s", "1 min", "10 min"])
    axes.minorticks_off()
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=CHECKOUT / "build/bin", help="our commands")
    parser.add_argument("--out", type=Path, default=Path("runs/recipes"), help="for runs and chart")
    parser.add_argument("--emnist", help="the data for emnist_mlp1000, which is otherwise left out")
    parser.add_argument("--cifar10", help="the same for cifar_record")
    options = parser.parse_args()

    sources = {name: name for name in DATA}
    sources |= {"emnist": options.emnist, "cifar10": options.cifar10}
    options.out.mkdir(parents=True, exist_ok=True)
    results = [
        measure(recipe, sources[recipe.data], options.bin, options.out)
        for recipe in RECIPES
        if sources[recipe.data]
    ]
    print_table(results)
    draw_chart(results, options.out / "recipes.svg")


if __name__ == "__main__":
    main()
