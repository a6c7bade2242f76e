"""Training and sweeps."""

import csv
import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Array, Data, Request, Settings, StrPath, encoded_path, whole_number
from ._background import Task, wait_for_abandoned
from ._display import display_for, framed
from ._model import Model

Result = TypeVar("Result")


def flat_row(row: dict[str, Any]) -> dict[str, Any]:
    """An epoch of run.json with the columns of metrics.csv."""
    return {key: value for key, value in row.items() if key != "extra"} | dict(row["extra"])


def first_sentence(advice: str) -> str:
    """The rest of the command's advice is about the run's folder."""
    return advice.partition(". ")[0]


class Epoch(dict[str, Any]):
    """An epoch's row of `Run.history`."""

    #: The weights that are being trained, as they are after this epoch.
    model: Model


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """What `train` gives. It prints its result, and a notebook shows its report."""

    #: The result; if the run diverged or was stopped, the weights as they were then.
    model: Model
    #: The contents of run.json.
    record: dict[str, Any]
    #: Where the run is kept, if anywhere.
    folder: Path | None
    #: The page report.html.
    report: str
    _text: str

    @property
    def status(self) -> str:
        """One of done, stopped, collapsed and diverged."""
        return str(self.record["status"])

    @property
    def test_accuracy(self) -> float | None:
        """None without a test part, and if the run diverged or was stopped."""
        accuracy: float | None = self.record["test_accuracy"]
        return accuracy

    @property
    def validation_accuracy(self) -> float | None:
        """None if nothing was held out, and if the run diverged or was stopped."""
        accuracy: float | None = self.record["validation_accuracy"]
        return accuracy

    @property
    def history(self) -> list[dict[str, Any]]:
        """The rows of metrics.csv, for pandas.DataFrame. Epoch 0 is the untrained model."""
        return [flat_row(row) for row in self.record["epochs"]]

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return framed(self.report)


@dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    """What `sweep` gives. It prints its verdicts, and a notebook shows its report."""

    #: The contents of summary.json.
    summary: dict[str, Any]
    #: The rows of runs.csv, for pandas.DataFrame.
    runs: list[dict[str, Any]]
    #: Where the sweep is kept, if anywhere.
    folder: Path | None
    #: The page report.html.
    report: str
    _text: str

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return framed(self.report)


class Listener:
    """The extension calls these methods from its threads, and they pass news to the caller's."""

    def __init__(
        self, request: Request, verbose: bool, on_epoch: Callable[[Epoch], object] | None = None
    ) -> None:
        self.wants_epochs = on_epoch is not None
        self.task: Task[Any] = Task()
        self.classes: NDArray[Any] | None = None
        self._labels = request.labels
        self._on_epoch = on_epoch
        self._display = display_for(verbose)

    def follow(self, work: Callable[[], Result]) -> Result:
        control, finished = self.task.control, False
        try:
            wait_for_abandoned()
            result: Result = self.task.run(
                work, lambda: self._display.update(control.done, control.total)
            )
            finished = control.done >= control.total
        finally:
            self._display.close(finished)
        return result

    def note(self, text: str) -> None:
        self.task.post(lambda: self._display.note(text))

    def status(self, line: str) -> None:
        self.task.post(lambda: self._display.status(line))

    def begin(self, label: str) -> None:
        self.task.post(lambda: self._display.begin(label))

    def first_of_each_class(self, samples: list[int], count: int) -> None:
        # One-hot labels have no values of their own.
        if self._labels is not None and self._labels.size == count:
            self.classes = self._labels.reshape(-1)[samples]

    def epoch(self, row: str, native: _core.Model) -> None:
        def call_back() -> None:
            epoch = Epoch(flat_row(json.loads(row)))
            epoch.model = Model(native, self.classes)
            answer = self._on_epoch(epoch) if self._on_epoch else None
            if isinstance(answer, bool | np.bool_) and answer:
                self.task.control.stop()

        self.task.ask(call_back)


def _name_of(request: Request) -> str:
    stem = Path(os.fsdecode(request.source)).stem[:60]
    return "run" if request.is_text or stem in ("", "..") else stem


@contextmanager
def _folder(request: Request, out: StrPath | None, begun: str, advice: str) -> Iterator[Path]:
    """`out`, or a temporary folder, which Ctrl-C keeps once it has the file `begun`."""
    temporary = None
    if out is None:
        temporary = tempfile.mkdtemp(prefix="convnet-")
        out = Path(temporary, _name_of(request))
    request.folder = encoded_path(out, "out")
    folder = Path(os.fsdecode(request.folder))
    # Another thread, or a callback, may change the working folder meanwhile.
    request.folder = os.fsencode(folder.absolute())
    try:
        yield folder.absolute()
    except KeyboardInterrupt as interrupt:
        if (folder / begun).exists():
            interrupt.add_note(advice.format(os.fspath(folder)))
            temporary = None
        raise
    finally:
        if temporary is not None:
            shutil.rmtree(temporary, ignore_errors=True)


def _report(folder: Path) -> str:
    return (folder / "report.html").read_text(encoding="utf-8", errors="replace")


def train(
    arch: StrPath | None = None,
    data: Data | None = None,
    *,
    test: Data | None = None,
    validation: Data | None = None,
    groups: Array = None,
    seed: int | None = None,
    set: Settings | None = None,
    out: StrPath | None = None,
    resume: StrPath | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    threads: int | None = None,
    verbose: bool = True,
) -> Run:
    """Trains one network, with the very result that convnet-train gives.

    Args:
        arch: A shipped config's name such as "fcn", a config's path, or its text.
        data: A data set's name or path, or `(pictures, labels)`. By default the config's, else
            MNIST if present, else the bundled sample. Pictures are N x H x W, N x H x W x C,
            N x C x H x W or rows, of any real type. Contiguous bytes with channels last are not
            copied, so leave them unchanged until the call returns.
        test: Takes the place of the data's own test part.
        validation: Takes the place of the share that is held out.
        groups: A group for each picture of the arrays, such as its patient. Each is held out whole.
        seed: The seed of the weights, the order and the augmentation.
        set: Overrides, as with --set: `{"train.epochs": 3}`.
        out: The run folder. With None nothing is kept, unless Ctrl-C interrupts the run.
        resume: A run folder to go on with. `arch` may be left out; arrays must be passed again.
            With `out` and more epochs, the longer run goes there.
        on_epoch: Called on this thread after each epoch from 1. If it returns True or raises, the
            run stops with a checkpoint.
        threads: By default all that are available. The result does not depend on it.
        verbose: Whether to show notes and progress.

    Raises:
        ValueError: For bad input, with the command's message. A run that diverges only warns.
    """
    if on_epoch is not None and not callable(on_epoch):
        raise TypeError(f"on_epoch must be callable, not {type(on_epoch).__name__}")
    earlier = b""
    if resume is not None:
        earlier = os.fsencode(Path(os.fsdecode(encoded_path(resume, "resume"))).absolute())
    source = resume if arch is None else arch
    if source is None:
        raise TypeError("train needs a config, as in train('fcn')")
    request = Request.of(source, "arch", set, threads)
    request.add_data(data, validation, test, groups)
    if seed is not None:
        request.assign("train.seed", b"%d" % whole_number(seed, "seed"))
    out = resume if out is None else out
    kept = out is not None

    advice = "To go on from the checkpoint, call train again with resume={!r}"
    with _folder(request, out, "config.cfg", advice) as folder:
        listener = Listener(request, verbose, on_epoch)
        native, record, text, trouble = listener.follow(
            lambda: _core.train(request, earlier, kept, listener.task.control, listener)
        )
        if not kept:
            text = re.sub(r"(?m)^folder .*", "", text)
        model = Model(native, listener.classes, threads)
        run = Run(
            model, json.loads(record), folder if kept else None, _report(folder), text.strip()
        )
    if trouble and run.status != "stopped":
        warnings.warn(
            trouble.strip() if kept else first_sentence(trouble), RuntimeWarning, stacklevel=2
        )
    return run


def _cell_value(text: str) -> Any:
    if re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", text, re.ASCII):
        return json.loads(text)
    # The file has an apostrophe before text that a spreadsheet would take for a formula.
    return re.sub(r"^'(?= *[-+=@\t\r])", "", text) or None


def sweep(
    plan: StrPath,
    data: Data | None = None,
    *,
    test: Data | None = None,
    validation: Data | None = None,
    groups: Array = None,
    set: Settings | None = None,
    out: StrPath | None = None,
    threads: int | None = None,
    verbose: bool = True,
) -> Sweep:
    """Trains every arm of a plan with many seeds and compares them, as convnet-sweep does.

    `plan` is a shipped plan's name such as "tanh_vs_relu", a plan's path, or its text. `set` also
    reaches the plan's keys: `{"sweep.seeds": 5, "vary.net.activation": ["relu", "gelu"]}`. The same
    call with the same `out` resumes or extends the sweep. The rest is as for `train`.
    """
    request = Request.of(plan, "plan", set, threads)
    request.add_data(data, validation, test, groups)
    with _folder(request, out, "sweep.json", "To go on, call sweep again with out={!r}") as folder:
        listener = Listener(request, verbose)
        summary, text = listener.follow(
            lambda: _core.sweep(request, listener.task.control, listener)
        )
        with open(folder / "runs.csv", newline="", encoding="utf-8", errors="replace") as file:
            runs = [
                {key: _cell_value(cell) for key, cell in row.items()}
                for row in csv.DictReader(file)
            ]
        kept = None if out is None else folder
        return Sweep(json.loads(summary), runs, kept, _report(folder), text.strip())
