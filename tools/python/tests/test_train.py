import json
import os
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from support import Digits, command, file_of, save_for_commands, train

import convnet


def test_arrays_give_the_commands_run_folder(digits: Digits) -> None:
    save_for_commands(digits)
    options = ["--seed", "4", "--set", "augment.translate=1", "--threads", "1", "--out", "theirs"]
    command("convnet-train", "--arch", "tiny.cfg", "--data", "digits.npz", *options)
    settings = {"seed": 4, "set": {"augment.translate": 1}}
    run = train(digits.train, test=digits.test, out="ours", threads=2, **settings)
    train(Path("digits.npz"), "tiny.cfg", out="by-path", **settings)

    assert sorted(os.listdir("ours")) == sorted(os.listdir("theirs"))
    for name in ("model.safetensors", "evaluation.json", "gallery.safetensors"):
        assert Path("ours", name).read_bytes() == Path("theirs", name).read_bytes()
    for name in ("model.safetensors", "config.cfg"):
        assert Path("by-path", name).read_bytes() == Path("theirs", name).read_bytes()
    assert run.record == json.loads(Path("ours/run.json").read_text())
    theirs = pd.read_csv("theirs/metrics.csv").drop(columns="seconds")
    pd.testing.assert_frame_equal(
        pd.DataFrame(run.history)[theirs.columns], theirs, check_dtype=False, rtol=1e-4
    )
    assert run.test_accuracy == np.mean(run.model.predict(digits.test[0]) == digits.test[1]) > 0.6


def test_without_out_nothing_is_left(digits: Digits) -> None:
    run = train(digits.train)
    assert run.folder is None and run.test_accuracy is None and "<svg" in run.report
    assert os.listdir() == os.listdir("../temporary") == []


def test_configs_and_the_sample_come_from_the_package() -> None:
    train("mnist-sample", "fcn", set={"train.epochs": 0}, out="run")
    sample = Path(convnet._core.__file__).parent / "data/mnist-sample"
    assert str(sample.resolve()) in Path("run/config.cfg").read_text()


def read_only(x: Any) -> Any:
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)


LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "rows": lambda x: x.reshape(len(x), -1),
    "channels last": lambda x: x[..., None],
    "tensor": lambda x: torch.from_numpy(x)[:, None],
    "tensor with gradient": lambda x: (torch.from_numpy(x) / 255).requires_grad_(),
    "bfloat16": lambda x: torch.from_numpy(x).bfloat16(),
    "Fortran": np.asfortranarray,
    "backwards": lambda x: x[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "gaps": lambda x: x.repeat(2, axis=1)[:, ::2],
    "big-endian": lambda x: (x / 255).astype(">f4"),
    "unaligned": lambda x: np.frombuffer(b"?" + (x * 1.0).tobytes(), offset=1).reshape(x.shape),
    "read-only": read_only,
    "lists": lambda x: x.tolist(),
    "data frame": lambda x: pd.DataFrame(x.reshape(len(x), -1)).astype({0: "Int64"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_weights(
    layout: str, digits: Digits, kept: convnet.Run
) -> None:
    (x, y), stored = digits.train, LAYOUTS[layout]
    model = train((stored(x), y)).model
    assert np.array_equal(model.scores(stored(x[:50])), kept.model.scores(x[:50]))


def test_colour_channels_may_come_first_or_last(digits: Digits) -> None:
    x, y = digits.train
    last = np.stack([x, 255 - x, x // 2], axis=-1)
    first = np.ascontiguousarray(last.transpose(0, 3, 1, 2))
    model = train((first, y)).model
    assert file_of(model) == file_of(train((last, y)).model)
    assert np.array_equal(model.scores(first[0]), model.scores(last[:1]))
    assert np.array_equal(model.scores(last[0]), model.scores(last[:1]))


@pytest.mark.parametrize(
    "values",
    [
        np.array([True, False]),
        np.array([10.0, -2.0]),
        np.array(["007", "ß ünï"]),
        np.array([b"a", b"b"]),
        np.array(["cat", 5], object),
        np.array([2**60, 2**60 + 1]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=str,
)
def test_predictions_are_the_labels_own_values(values: Any, digits: Digits) -> None:
    x, y = digits.train[0], values[(digits.train[1] == 0).astype(int)]
    predicted = train((x, y)).model.predict(x)
    assert predicted.dtype == y.dtype and np.mean(predicted == y) > 0.93


def test_labels_may_be_one_hot_or_from_pandas(digits: Digits, kept: convnet.Run) -> None:
    x, y = digits.train
    for labels in (np.eye(10)[y], pd.Series(y).astype(str).astype("category"), y[:, None]):
        assert file_of(train((x, labels)).model) == file_of(kept.model)


def test_groups_are_held_out_whole(digits: Digits) -> None:
    assert train(digits.train, groups=np.arange(400) // 100).record["data"]["validation"] == 100


def test_a_run_on_arrays_is_not_resumed_on_other_data(kept: convnet.Run) -> None:
    assert "pass them again" in command("convnet-train", "--resume", kept.folder, status=2).stderr


def test_a_callback_stops_the_run_and_resuming_ends_it_alike(
    digits: Digits, kept: convnet.Run
) -> None:
    seen = []

    def watch(epoch: convnet.Epoch) -> bool:
        assert threading.current_thread() is threading.main_thread()
        seen.append((dict(epoch), epoch.model.scores(digits.test[0])))
        return bool(epoch["epoch"] == 2)

    run = train(digits.train, out="run", on_epoch=watch)
    assert run.status == "stopped" and [row for row, _ in seen] == run.history[1:]
    assert np.array_equal(seen[-1][1], run.model.scores(digits.test[0]))
    assert file_of(train(digits.train, None, resume="run").model) == file_of(kept.model)

    longer = train(digits.train, None, resume="run", out="longer", set={"train.epochs": 4})
    assert file_of(longer.model) == file_of(train(digits.train, set={"train.epochs": 4}).model)


def test_what_a_callback_raises_comes_out_after_a_checkpoint(digits: Digits) -> None:
    with pytest.raises(ZeroDivisionError):
        train(digits.train, out="run", on_epoch=lambda epoch: 1 / 0)
    record = json.loads(Path("run/run.json").read_text())
    assert record["status"] == "stopped" and len(record["epochs"]) == 2


def test_divergence_is_a_result_with_a_warning(digits: Digits) -> None:
    wild = {"train.optimizer": "sgd", "train.learning_rate": 1e3, "train.loss": "mse"}
    with pytest.warns(RuntimeWarning, match="diverged"):
        assert train(digits.train, set=wild | {"net.activation": "linear"}).status == "diverged"


@pytest.mark.parametrize("setting", ["train.epoch=1", "train.epochs=-1", "conv1.size=99"])
def test_refusals_are_the_commands(setting: str, digits: Digits) -> None:
    save_for_commands(digits)
    arguments = "--arch", "tiny.cfg", "--data", "digits.npz", "--set", setting
    said = command("convnet-train", *arguments, status=2).stderr
    with pytest.raises(ValueError) as refusal:
        train(digits.train, "tiny.cfg", set=dict([setting.split("=")]))
    assert f"convnet-train: {refusal.value}\n" in said


X, Y = np.arange(20 * 784, dtype=np.uint8).reshape(20, 28, 28), np.arange(20) % 2


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (TypeError, "a pair", {"data": X}),
        (TypeError, "real numbers", {"data": (None, Y)}),
        (TypeError, "real numbers", {"data": (X * 1j, Y)}),
        (TypeError, "for each picture", {"data": (X, None)}),
        (ValueError, "no pictures", {"data": (X[:0], Y[:0])}),
        (ValueError, "19 labels", {"data": (X, Y[1:])}),
        (ValueError, "NaN", {"data": (X * np.nan, Y)}),
        (ValueError, "whole number", {"data": (X, Y / 2)}),
        (ValueError, "index 19", {"data": (X, ["a"] * 19 + [None])}),
        (ValueError, "only 1 class", {"data": (X, Y * 0)}),
        (ValueError, "limits", {"data": (np.broadcast_to(X[0], (10**12, 28, 28)), Y)}),
        (ValueError, "limits", {"data": (X, np.broadcast_to(1, (10**15,)))}),
        (ValueError, "dimensions", {"data": (X.reshape(X.shape + (1,) * 20), Y)}),
        (ValueError, "test y holds", {"test": (X, Y[1:])}),
        (ValueError, "one group", {"groups": [1, 2]}),
        (ValueError, "no file, folder", {"data": "nothing\udcff"}),
        (ValueError, "null", {"out": "a\0b"}),
        (ValueError, "neither a file", {"arch": "fnc"}),
        (TypeError, "str or a path", {"arch": 3}),
        (TypeError, "a dict", {"set": "train.epochs=1"}),
        (TypeError, "must be text", {"set": {"train.epochs": None}}),
        (TypeError, "an int", {"seed": 1.5}),
        (ValueError, "seed", {"seed": 10**30}),
        (ValueError, "threads", {"threads": 10**30}),
        (TypeError, "callable", {"on_epoch": 1}),
        (ValueError, "no run", {"resume": "nothing"}),
    ],
)
def test_bad_arguments_are_refused(error: type[Exception], words: str, options: Any) -> None:
    with pytest.raises(error, match=words):
        train(**{"data": (X, Y)} | options)
    assert os.listdir() == os.listdir("../temporary") == []


def test_a_notebook_gets_a_bar_and_the_report(
    digits: Digits, monkeypatch: pytest.MonkeyPatch
) -> None:
    shown = []

    def show(bundle: dict[str, str], **options: object) -> object:
        shown.append(bundle["text/html"])
        return types.SimpleNamespace(update=show)

    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=show))
    x, y = digits.train
    run = train((x, y), test=(x[:1], ["<script>"]), verbose=True)
    assert "<progress value='1.0000'>" in shown[-1] and "epoch 3/3" in shown[-1]
    assert "<script>" not in shown[-1]
    assert run._repr_html_().count("<") == 2 and "&lt;svg" in run._repr_html_()


def test_a_sweep_is_the_commands(digits: Digits) -> None:
    save_for_commands(digits)
    plan = "[sweep]\narch = tiny.cfg\nseeds = 2\n[vary]\nnet.activation = relu, gelu\n"
    Path("sweep.sweep").write_text(plan.replace("gelu", "tanh"))
    command("convnet-sweep", "sweep.sweep", "--data=digits.npz", "--out=theirs", "--threads=1")
    settings = {"vary.net.activation": ["relu", "tanh"]}
    result = convnet.sweep(plan, digits.train, test=digits.test, set=settings, verbose=False)

    ours, theirs = pd.DataFrame(result.runs), pd.read_csv("theirs/runs.csv")
    assert list(ours.columns) == list(theirs.columns)
    columns = ["net.activation", "seed", "at_chance", "test_accuracy"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns])
    summary = json.loads(Path("theirs/summary.json").read_text())
    assert result.summary["comparisons"] == summary["comparisons"]
    assert "&lt;svg" in result._repr_html_() and "tanh" in repr(result)
