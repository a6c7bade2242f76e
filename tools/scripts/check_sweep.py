#!/usr/bin/env python3
"""Recomputes a sweep's summary.json from its runs' files with SciPy, and lists what disagrees."""

import argparse
import csv
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

Row = dict[str, str]
Figures = dict[str, Any]
Pairs = list[tuple[Row, Row]]
NO_SPREAD = 1e-12
METRICS = ("accuracy", "balanced_accuracy", "auc", "loss")


@dataclass
class Sweep:
    folder: Path
    summary: Figures

    def __post_init__(self) -> None:
        self.metric: str = self.summary["metric"]
        self.folds: int = self.summary["folds"]
        self.score = f"{self.summary['score']}_{self.metric}"
        self.validation = f"validation_{self.metric}"
        self.runs_per_arm: int = self.summary["seeds"] * max(self.folds, 1)
        # Times a value or a difference, so that more is better.
        self.sign = -1 if self.metric == "loss" else 1
        self.most = np.inf if self.metric == "loss" else 1

    def by_unit(self, rows: list[Row], values: Any) -> dict[int, float]:
        """The mean for each fold, or else for each seed."""
        units = defaultdict(list)
        for row, value in zip(rows, values, strict=True):
            units[int(row["fold" if self.folds else "seed"])].append(value)
        return {unit: without_rounding(np.mean(units[unit])) for unit in sorted(units)}

    def error(self, x: Any) -> Any:
        """The mean's standard error, with Nadeau and Bengio's correction over folds."""
        return np.sqrt(x.var(ddof=1) * (1 / len(x) + (1 / (self.folds - 1) if self.folds else 0)))

    def interval(self, x: Any, low: float) -> Any:
        if len(x) < 2:
            return None
        reach = self.error(x) * np.array(stats.t.interval(0.95, len(x) - 1))
        return np.clip(x.mean() + reach, low, self.most)


def without_rounding(x: Any) -> Any:
    return np.where(np.abs(x) < NO_SPREAD, 0, x)[()]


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


def failed(row: Row) -> bool:
    return row["at_chance"] == "true"


def record_of(row: Row, folder: Path) -> Any:
    return json.loads((folder / row["folder"] / "run.json").read_text(encoding="utf-8"))


def epochs_of(row: Row, folder: Path, name: str) -> Any:
    """A figure of the run's record, from epoch 0."""
    return np.array([epoch[name] or 0 for epoch in record_of(row, folder)["epochs"]])


def curve_of(row: Row, sweep: Sweep) -> Any:
    """The metric on validation, from epoch 0."""
    name = "validation_cross_entropy" if sweep.metric == "loss" else sweep.validation
    return epochs_of(row, sweep.folder, name)


def repeated(rows: list[Row], folder: Path) -> bool:
    if len(rows) < 2 or rows[0]["fold"] or any(map(failed, rows)):
        return False
    first, *others = (
        np.concatenate([epochs_of(row, folder, f"{part}_loss") for part in ("train", "validation")])
        for row in rows
    )
    return all(it.shape == first.shape and np.allclose(it, first, 1e-5, 0) for it in others)


def mean_if_known(rows: list[Row], name: str) -> Any:
    return column(rows, name).mean() if all(row[name] for row in rows) else None


def arm_figures(rows: list[Row], images: int, sweep: Sweep) -> Figures:
    x, n = column(rows, sweep.score), len(rows)
    if n == 0:
        return {"n": 0, "mean": None, "failed": 0, "repeated": False}
    failures = sum(map(failed, rows))
    diverged = sum(row["status"] == "diverged" for row in rows)
    sd = x.std(ddof=1) if n > 1 else None
    means = {name: mean_if_known(rows, f"{sweep.summary['score']}_{name}") for name in METRICS}
    timed = [row for row in rows if row["status"] != "diverged"] or rows
    figures: Figures = means | {
        "n": n,
        "parameters": int(rows[0]["parameters"]),
        "seconds": np.mean([record_of(row, sweep.folder)["seconds"] for row in timed]),
        "failed": failures,
        "failed_ci95": stats.binomtest(failures, n).proportion_ci(method="wilson"),
        "diverged": diverged,
        "diverged_ci95": stats.binomtest(diverged, n).proportion_ci(method="wilson"),
        "repeated": repeated(rows, sweep.folder),
        "mean": x.mean(),
        "sd": sd,
        "median": np.median(x),
        "min": x.min(),
        "max": x.max(),
        "validation_mean": mean_if_known(rows, sweep.validation),
        "mean_unseen": mean_if_known(rows, "test_accuracy_unseen"),
        "sampling_error": stats.binom(images, means["accuracy"]).std() / images,
    }
    if sd is None or figures["repeated"]:
        return figures | {"ci95": None, "sd_ci95": None}
    interval = sweep.interval(np.array([*sweep.by_unit(rows, x).values()]), 0)
    if sweep.folds:
        return figures | {"ci95": interval, "sd_ci95": None}
    bounds = sd * np.sqrt((n - 1) / stats.chi2.ppf([0.975, 0.025], n - 1))
    return figures | {"ci95": interval, "sd_ci95": np.minimum(bounds, max(sweep.most / 2, sd))}


def anatomy_figures(rows: list[Row], folder: Path) -> Figures:
    is_repeated = repeated(rows, folder)
    rows = [row for row in rows if not failed(row) and row["test_accuracy"]]
    if len(rows) < 2 or rows[0]["fold"]:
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
    if not rows[0]["validation_accuracy"] or is_repeated:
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


def standing_at(third: int, rows: list[Row], sweep: Sweep) -> tuple[int, float]:
    """Failures, and the mean of each run's best epoch, after so many thirds of the epochs."""
    failures, merits = 0, []
    for row in rows:
        config = (sweep.folder / row["folder"] / "config.cfg").read_text(encoding="utf-8")
        epochs = int(config.split("\nepochs = ")[1].split()[0])
        pause = -(-epochs * third // 3)
        curve = sweep.sign * curve_of(row, sweep)[1 : pause + 1]
        ended = len(curve) < pause
        failures += ended and failed(row)
        merits.append(sweep.sign * float(row[sweep.validation]) if ended else curve.max())
    return failures, -round(float(np.mean(merits)), 12)


def survivors(runs: list[list[Row]], arm: Figures, sweep: Sweep) -> list[int]:
    """Replays successive halving from the runs' curves, for as many rounds as there were."""
    left = list(range(len(runs)))
    count = sum(it["dropped_after"] is None for it in arm["candidates"])
    first_runs = sweep.summary["tune_seeds"] * max(sweep.folds, 1)
    for third in (1, 2):
        if len(left) == count:
            break
        standings = {i: standing_at(third, runs[i][:first_runs], sweep) for i in left}
        if not sweep.summary["final_seeds"]:
            standings = {i: (0, merit) for i, (_, merit) in standings.items()}
        left = sorted(sorted(left, key=standings.__getitem__)[: max(-(-len(left) // 2), count)])
    return left


def tuning_figures(rows: list[Row], arm: Figures, sweep: Sweep) -> Figures:
    if not arm["tuned"]:
        return {}
    grid = [candidate["settings"] for candidate in arm["candidates"]]
    runs = [rows_of(rows, "tune", arm["settings"] | point) for point in grid]
    failures = [sum(map(failed, it)) for it in runs]
    left = survivors(runs, arm, sweep)
    finalists = [i for i in left if arm["candidates"][i]["finalist"]]

    def choice(without_fold: int) -> Any:
        def standing(i: int) -> tuple[int, float]:
            others = [row for row in runs[i] if row["fold"] != str(without_fold)]
            merit = sweep.sign * column(others, sweep.validation).mean()
            return failures[i] if finalists else 0, -round(merit, 12)

        return grid[min(finalists or left, key=standing)]

    scores_folds = sweep.summary["score"] == "validation"
    return {
        "candidates": [
            {sweep.validation: column(it, sweep.validation).mean(), "failed": count}
            | ({"dropped_after": None} if i in left else {})
            for i, (it, count) in enumerate(zip(runs, failures, strict=True))
        ],
        "tuned": choice(0),
        "tuned_by_fold": [choice(fold + 1) for fold in range(sweep.folds) if scores_folds],
    }


def paired(a: list[Row], b: list[Row]) -> Pairs:
    others = {(row["seed"], row["fold"]): row for row in b}
    return [(row, others[place]) for row in a if (place := (row["seed"], row["fold"])) in others]


def any_failed(pairs: Pairs) -> bool:
    return any(failed(a) or failed(b) for a, b in pairs)


def differences(pairs: Pairs, sweep: Sweep) -> dict[int, float]:
    score = sweep.score
    d = [0 if failed(a) and failed(b) else float(a[score]) - float(b[score]) for a, b in pairs]
    return sweep.by_unit([a for a, _ in pairs], d)


def paired_test(d: Any, failures: bool, sweep: Sweep, independent: bool = True) -> Figures:
    wins, losses = int((sweep.sign * d > 0).sum()), int((sweep.sign * d < 0).sum())
    figures: Figures = {"n": len(d), "wins": wins, "losses": losses, "difference": d.mean()}
    if not independent:
        return figures | {"ci95": None, "bound": None, "p": None, "p_holm": None}
    if np.ptp(d) < NO_SPREAD or (failures and not sweep.folds):
        interval = stats.quantile_test(d).confidence_interval()
        figures |= {
            "test": "sign",
            "difference": np.median(d),
            "ci95": None if np.isnan(interval).any() else interval,
            "p": stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1,
        }
    elif sweep.folds:
        p = 2 * stats.t.sf(abs(d.mean()) / sweep.error(d), len(d) - 1)
        figures |= {"test": "corrected_t", "ci95": sweep.interval(d, -sweep.most), "p": p}
    else:
        t = stats.ttest_1samp(d, 0)
        interval = np.clip(t.confidence_interval(), -sweep.most, sweep.most)
        figures |= {"test": "t", "ci95": interval, "p": t.pvalue}
    return figures | {"bound": None if figures["ci95"] is None else np.abs(figures["ci95"]).max()}


def epoch_figures(pairs: Pairs, epoch: int, sweep: Sweep) -> Figures:
    pairs = [pair for pair in pairs if not any_failed([pair])]
    leads = [curve_of(a, sweep)[epoch] - curve_of(b, sweep)[epoch] for a, b in pairs]
    d = np.array([*sweep.by_unit([a for a, _ in pairs], leads).values()])
    return {
        "difference": d.mean(),
        "ci95": sweep.interval(d, -sweep.most),
        "wins": sum(sweep.sign * d > 0),
        "losses": sum(sweep.sign * d < 0),
    }


def adjust_by_holm(comparisons: list[Figures]) -> None:
    tested = sorted((it for it in comparisons if it["p"] is not None), key=lambda it: it["p"])
    highest = 0.0
    for rank, it in enumerate(tested):
        highest = max(highest, (len(tested) - rank) * it["p"])
        it["p_holm"] = min(1, highest)


def verdict(it: Figures, failures: bool, sweep: Sweep) -> str:
    if it["p"] is None:
        return "none"
    if not sweep.summary["complete"]:
        return "inconclusive"
    if it["p_holm"] < 0.05:
        lead = it["wins"] - it["losses"] if it["test"] == "sign" else sweep.sign * it["difference"]
        return "better" if lead > 0 else "worse"
    close = it["bound"] is not None and it["bound"] < sweep.summary["margin"] - NO_SPREAD
    return "equivalent" if close and not failures else "inconclusive"


def pooled_figures(cells: list[tuple[Figures, Pairs]], sweep: Sweep) -> tuple[Figures, bool]:
    """One effect from its cells' comparisons and runs, and whether any pooled run failed."""
    usable = [(it, pairs) for it, pairs in cells if it["verdict"] not in ("failed", "none")]
    leads = np.array([sweep.sign * it["difference"] for it, _ in usable])
    figures: Figures = {
        "cells": len(usable),
        "cells_left_out": len(cells) - len(usable),
        "cells_won": sum(leads > 0),
        "cells_lost": sum(leads < 0),
    }
    dead = sum(it["verdict"] == "failed" for it, _ in cells)
    if 2 * dead > len(cells) or not usable:
        return figures | {"p": None, "verdict": "failed" if dead else "none"}, dead > 0
    by_cell = [differences(pairs, sweep) for _, pairs in usable]
    units = sorted(set.intersection(*map(set, by_cell)))
    d = np.array([[cell[unit] for unit in units] for cell in by_cell])
    failures = any(any_failed(pairs) for _, pairs in usable)
    figures |= paired_test(without_rounding(d.mean(axis=0)), failures, sweep)
    if min(d.shape) < 2:
        return figures | {"interaction_p": None, "cells_disagree": False}, failures
    apart = [d[i] - np.delete(d, i, axis=0).mean(axis=0) for i in range(len(d))]
    least = min(paired_test(without_rounding(it), False, sweep)["p"] for it in apart)
    p = min(1, least * (len(d) if len(d) > 2 else 1))
    opposed = sweep.summary["complete"] and p < 0.05 and leads.min() < 0 < leads.max()
    return figures | {"interaction_p": p, "cells_disagree": bool(opposed)}, failures


def effect_figures(compared: list[tuple[Figures, Pairs]], sweep: Sweep) -> list[Figures]:
    key = sweep.summary["compare"]
    values = {axis["key"]: axis["values"] for axis in sweep.summary["varied"]}.get(key, [])
    value_of = {arm["name"]: arm["settings"].get(key) for arm in sweep.summary["arms"]}
    effects = []
    for a, b in combinations(values, 2):
        cells = [it for it in compared if (value_of[it[0]["a"]], value_of[it[0]["b"]]) == (a, b)]
        if cells:
            figures, failures = pooled_figures(cells, sweep)
            effects.append((figures | {"a": a, "b": b}, failures))
    adjust_by_holm([it for it, _ in effects])
    for it, failures in effects:
        if it["p"] is not None:
            it["verdict"] = verdict(it, failures or it["cells_disagree"], sweep)
    return [it for it, _ in effects]


def best_arms(arms: dict[str, Figures], sweep: Sweep) -> list[str]:
    if [axis["key"] for axis in sweep.summary["varied"]] == ["reseed"]:
        return []
    rivals: dict[int, dict[str, Any]] = {}
    for arm in sweep.summary["arms"]:
        figures = arms[arm["name"]]
        if figures["n"] > 0 and 2 * figures["failed"] <= sweep.runs_per_arm:
            rivals.setdefault(arm["data_set"], {})[arm["name"]] = figures["validation_mean"]
    return [
        max(means, key=lambda name: round(sweep.sign * means[name], 12))
        for _, means in sorted(rivals.items())
        if None not in means.values()
    ]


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
    sweep = Sweep(folder, summary)
    runs = {arm["name"]: rows_of(rows, "confirm", arm["settings"]) for arm in summary["arms"]}
    arms = {
        arm["name"]: arm_figures(runs[arm["name"]], arm["images"], sweep)
        | anatomy_figures(runs[arm["name"]], folder)
        | tuning_figures(rows, arm, sweep)
        for arm in summary["arms"]
    }
    compared = []
    for it in summary["comparisons"]:
        pairs = paired(runs[it["a"]], runs[it["b"]])
        d = np.array([*differences(pairs, sweep).values()])
        independent = not (arms[it["a"]]["repeated"] or arms[it["b"]]["repeated"])
        leads = [epoch_figures(pairs, lead["epoch"], sweep) for lead in it["by_epoch"]]
        tested = paired_test(d, any_failed(pairs), sweep, independent)
        compared.append((tested | {"a": it["a"], "b": it["b"], "by_epoch": leads}, pairs))
    adjust_by_holm([it for it, _ in compared])
    for it, pairs in compared:
        dead = 2 * max(arms[it[side]]["failed"] for side in "ab") > sweep.runs_per_arm
        it["verdict"] = "failed" if dead else verdict(it, any_failed(pairs), sweep)

    ours = {
        "arms": [*arms.values()],
        "comparisons": [it for it, _ in compared],
        "effects": effect_figures(compared, sweep),
        "best": best_arms(arms, sweep),
    }
    figures = list(leaves("summary", ours, summary))
    faults = [figure for figure in figures if not agree(figure[1], figure[2])]
    for place, expected, found in faults:
        print(f"{folder}: {place} is {found}, but SciPy gives {expected}")
    print(f"{folder}: {len(figures) - len(faults)} of {len(figures)} figures agree")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="SWEEP_FOLDER")
    folders = parser.parse_args().folders
    for folder in folders:
        if not (folder / "summary.json").is_file():
            parser.error(f"{folder} has no summary.json")
    passed = [check(folder) for folder in folders]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
