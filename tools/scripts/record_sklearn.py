#!/usr/bin/env python3
"""Rewrites the values with which the tests compare our metrics, class weights and folds."""

import numpy as np
import odd_shapes
import sklearn
from numpy.typing import ArrayLike
from scipy import special, stats
from sklearn import calibration, metrics, model_selection, utils

SAMPLES, CLASSES = 90, 6


def line(key: str, values: ArrayLike) -> str:
    return f"{key} = {', '.join(f'{value:.12g}' for value in np.ravel(values))}\n"


def write(file: str, sections: dict[str, dict[str, ArrayLike]]) -> None:
    text = f"# From scikit-learn {sklearn.__version__}, by tools/scripts/record_sklearn.py.\n"
    for name, values in sections.items():
        text += f"[{name}]\n" + "".join(line(key, it) for key, it in values.items())
    (odd_shapes.CHECKOUT / file).write_text(text)


def grouped_folds(groups: int, folds: int) -> dict[str, ArrayLike]:
    """Groups that mix three uneven classes. No two are equally lopsided, so no shuffle matters."""
    drawn = odd_shapes.scrambled(9 * groups).reshape(-1, 3) % [23, 7, 3]
    counts = drawn[np.sort(np.unique(drawn.var(1).round(9), return_index=True)[1])][:groups]
    group, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 3)
    fold_of = np.zeros(groups)
    splitter = model_selection.StratifiedGroupKFold(folds)
    for fold, (_, held_out) in enumerate(splitter.split(label, label, group)):
        fold_of[group[held_out]] = fold
    return {"counts": counts, "folds": folds, "fold_of_group": fold_of}


def figures() -> dict[str, ArrayLike]:
    """Many samples tie; class 3 is predicted but absent, 4 is present but never predicted, 5 is
    neither. Where a sample's own scores tie, scikit-learn's top-k differs from ours."""
    labels = np.array([0, 1, 2, 4, 0, 0, 1])[np.arange(SAMPLES) % 7]
    # Ties come from whole rows that repeat, so that no rounding can part them.
    rows = odd_shapes.scrambled(17 * CLASSES).reshape(17, CLASSES) / 32 - [0, 0, 0, 0, 8, 9]
    scores = rows[np.arange(SAMPLES) % 17]
    probabilities = special.softmax(scores, axis=1)
    predicted, confidence = scores.argmax(1), probabilities.max(1)
    every, present, right = range(CLASSES), np.unique(labels), predicted == labels
    assert 3 in predicted and 4 not in predicted

    by_class = metrics.precision_recall_fscore_support(labels, predicted, zero_division=0)
    macro = metrics.precision_recall_fscore_support(
        labels, predicted, average="macro", zero_division=0
    )
    hit_rate, mean_confidence = calibration.calibration_curve(right, confidence, n_bins=15)
    counts = np.histogram(confidence, 15, (0, 1))[0]
    wilson = stats.binomtest(int(right.sum()), SAMPLES).proportion_ci(method="wilson")
    top_k = [metrics.top_k_accuracy_score(labels, scores, k=k, labels=every) for k in range(1, 6)]
    auc = [metrics.roc_auc_score(labels == it, probabilities[:, it]) for it in present]
    return {
        "confusion": metrics.confusion_matrix(labels, predicted, labels=every),
        "precision": by_class[0],
        "recall": by_class[1],
        "f1": by_class[2],
        "macro": macro[:3],
        "auc": auc,
        "macro_auc": np.mean(auc),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted),
        "class_weights": utils.compute_class_weight("balanced", classes=present, y=labels),
        "top_k": top_k,
        "loss": metrics.log_loss(labels, probabilities, labels=every),
        "calibration_error": abs(hit_rate - mean_confidence) @ counts[counts > 0] / SAMPLES,
        "wilson": [wilson.low, wilson.high],
    }


def main() -> None:
    write("tests/eval/sklearn_metrics.txt", {"metrics": figures()})
    cases = {f"{n}_groups": grouped_folds(n, folds) for n, folds in [(7, 2), (16, 3), (30, 5)]}
    write("tests/data/sklearn_folds.txt", cases)


if __name__ == "__main__":
    main()
