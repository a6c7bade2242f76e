#!/usr/bin/env python3
"""Recomputes a sweep's summary.json from its runs.csv with SciPy, and lists what disagrees.

Usage: check_sweep.py SWEEP_FOLDER...
"""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

Row = dict[str, str]
Figures = dict[str, Any]
NO_SPREAD = 1e-12


def rows_of(rows: list[Row], stage: str, settings: dict[str, str]) -> list[Row]:
    # runs.csv puts an apostrophe before text that a spreadsheet would take for a formula.
    return [
        row
        for row in rows
        if row["stage"] == stage
        and all(row[key] in (value, "'" + value) for key, value in settings.items())
    ]


def column(rows: list[Row], name: str) -> Any:
    return np.array([float(row[name]) for row in rows])


def arm_figures(rows: list[Row], score: str, images: int) -> Figures:
    x, n = column(rows, score), len(rows)
    if n == 0:
        return {"n": 0, "mean": None}
    diverged = sum(row["status"] == "diverged" for row in rows)
    figures: Figures = {
        "n": n,
        "diverged": diverged,
        "diverged_ci95": stats.binomtest(diverged, n).proportion_ci(method="wilson"),
        "at_chance": sum(row["at_chance"] == "true" for row in rows),
        "mean": x.mean(),
        "median": np.median(x),
        "min": x.min(),
        "max": x.max(),
        "sampling_error": stats.binom(images, x.mean()).std() / images,
    }
    if n < 2:
        return figures | {"sd": None, "ci95": None, "sd_ci95": None}
    sd = x.std(ddof=1)
    return figures | {
        "sd": sd,
        "ci95": x.mean() + stats.sem(x) * np.array(stats.t.interval(0.95, n - 1)),
        "sd_ci95": sd * np.sqrt((n - 1) / stats.chi2.ppf([0.975, 0.025], n - 1)),
    }


def anatomy_figures(rows: list[Row], folder: Path) -> Figures:
    rows = [row for row in rows if row["at_chance"] == "false" and row["test_accuracy"]]
    if len(rows) < 2:
        return {"mistakes": None, "best_seed": None}
    wrong: Counter[int] = Counter()
    for row in rows:
        evaluation = json.loads((folder / row["folder"] / "evaluation.json").read_text())
        wrong.update(evaluation["mistakes"]["index"])
    always = sorted(image for image, times in wrong.items() if times == len(rows))
    mistakes = {
        "runs": len(rows),
        "always_wrong": len(always),
        "seed_dependent": len(wrong) - len(always),
        "examples": always[:100],
    }
    if not rows[0]["validation_accuracy"]:
        return {"mistakes": mistakes, "best_seed": None}
    validation, test = column(rows, "validation_accuracy"), column(rows, "test_accuracy")
    best = validation.argmax()
    varies = len(rows) > 2 and min(np.ptp(validation), np.ptp(test)) > NO_SPREAD
    best_seed = {
        "seed": int(rows[best]["seed"]),
        "validation_lead": validation[best] - validation.mean(),
        "test_lead": test[best] - test.mean(),
        "test_rank": stats.rankdata(-test, method="min")[best],
        "correlation": stats.pearsonr(validation, test).statistic if varies else None,
    }
    return {"mistakes": mistakes, "best_seed": best_seed}


def tuning_figures(rows: list[Row], arm: Figures) -> Figures:
    if not arm["tuned"]:
        return {}
    grid = [candidate["settings"] for candidate in arm["candidates"]]
    means = [
        column(rows_of(rows, "tune", arm["settings"] | point), "validation_accuracy").mean()
        for point in grid
    ]
    return {
        "candidates": [{"validation_accuracy": mean} for mean in means],
        "tuned": grid[np.round(means, 12).argmax()],
    }


def pair_figures(a: list[Row], b: list[Row], score: str) -> Figures:
    shared = {row["seed"] for row in a} & {row["seed"] for row in b}
    a, b = ([row for row in rows if row["seed"] in shared] for rows in (a, b))
    d = column(a, score) - column(b, score)
    wins, losses = int((d > 0).sum()), int((d < 0).sum())
    figures: Figures = {"n": len(d), "wins": wins, "losses": losses}
    if np.ptp(d) >= NO_SPREAD and all(row["status"] != "diverged" for row in a + b):
        t = stats.ttest_rel(column(a, score), column(b, score))
        interval = t.confidence_interval()
        return figures | {"test": "t", "difference": d.mean(), "ci95": interval, "p": t.pvalue}
    interval = stats.quantile_test(d).confidence_interval()
    return figures | {
        "test": "sign",
        "difference": np.median(d),
        "ci95": None if np.isnan(interval).any() else interval,
        "p": stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1,
    }


def judge(pairs: list[Figures], margin: float) -> None:
    highest = 0.0
    for rank, pair in enumerate(sorted(pairs, key=lambda pair: pair["p"])):
        highest = max(highest, (len(pairs) - rank) * pair["p"])
        pair["p_holm"] = min(1, highest)
        lead = pair["difference"] if pair["test"] == "t" else pair["wins"] - pair["losses"]
        if pair["p_holm"] < 0.05:
            pair["verdict"] = "better" if lead > 0 else "worse"
        elif pair["ci95"] is not None and np.abs(pair["ci95"]).max() < margin - NO_SPREAD:
            pair["verdict"] = "equivalent"
        else:
            pair["verdict"] = "inconclusive"


def leaves(place: str, expected: Any, found: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each figure that `expected` has, beside the one at the same place in `found`."""
    if isinstance(expected, dict) and found is not None:
        for key, value in expected.items():
            yield from leaves(f"{place}.{key}", value, found[key])
    elif isinstance(expected, list | tuple | np.ndarray) and len(expected) == len(found or []):
        for i, value in enumerate(expected):
            yield from leaves(f"{place}[{i}]", value, found[i])
    else:
        yield place, expected, found


def agree(expected: Any, found: Any) -> bool:
    if isinstance(expected, float | int | np.number) and found is not None:
        return bool(np.isclose(expected, found, rtol=1e-8, atol=1e-11))
    return type(expected) is type(found) and bool(expected == found)


def check(folder: Path) -> bool:
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    with (folder / "runs.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    score = summary["score"] + "_accuracy"
    runs = {arm["name"]: rows_of(rows, "confirm", arm["settings"]) for arm in summary["arms"]}
    arms = [
        arm_figures(runs[arm["name"]], score, arm["images"])
        | anatomy_figures(runs[arm["name"]], folder)
        | tuning_figures(rows, arm)
        for arm in summary["arms"]
    ]
    pairs = [pair_figures(runs[it["a"]], runs[it["b"]], score) for it in summary["comparisons"]]
    judge(pairs, summary["margin"])

    figures = list(leaves("summary", {"arms": arms, "comparisons": pairs}, summary))
    faults = [figure for figure in figures if not agree(figure[1], figure[2])]
    for place, expected, found in faults:
        print(f"{folder}: {place} is {found}, but SciPy gives {expected}")
    print(f"{folder}: {len(figures) - len(faults)} of {len(figures)} figures agree")
    return not faults


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        print(__doc__, file=sys.stderr)
        return 2
    passed = [check(Path(folder)) for folder in sys.argv[1:]]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
