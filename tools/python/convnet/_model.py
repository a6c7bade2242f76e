"""A trained network."""

import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Array, StrPath, as_pictures, encoded, encoded_path, is_path, thread_count
from ._background import Task

if TYPE_CHECKING:
    import torch

#: An array of pictures or of one picture, a picture's file, or a list of files.
Pictures: TypeAlias = Array | StrPath | Sequence[StrPath]

_FITTINGS = {None: _core.Fitting.automatic, True: _core.Fitting.always, False: _core.Fitting.never}


def _labels_from_names(names: list[str]) -> NDArray[Any]:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array([int(name) for name in names] if whole else names)


class Model:
    """A trained network, from `load` or `Run.model`. It pickles, and threads may share it.

    Its methods take pictures in any layout and type that `train` does, or one picture, and prepare
    them as the training pictures were. They also take a picture's file, or a list of files. The
    result's first axis always counts the pictures.

    `fit=True` fits each picture as handwriting, and `fit=False` none. By default arrays are never
    fitted, and files when convnet-predict would.
    """

    def __init__(
        self, native: _core.Model, classes: NDArray[Any] | None = None, threads: int | None = None
    ) -> None:
        if not isinstance(native, _core.Model):
            raise TypeError("a Model comes from convnet.load or convnet.train")
        self._native = native
        self._classes = _labels_from_names(native.classes()) if classes is None else classes
        self.threads = threads

    @property
    def classes(self) -> NDArray[Any]:
        """The label of each column of the scores.

        After training on arrays they are the labels' own values. A file holds only their names,
        which give integers if all are whole numbers, and otherwise text.
        """
        return self._classes.copy()

    @property
    def input_shape(self) -> tuple[int, int, int]:
        """Channels, height and width."""
        return self._native.input_shape()

    @property
    def threads(self) -> int | None:
        """How many it computes on; None is all that are available. Results do not depend on it."""
        return self._threads_asked

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._threads = thread_count(threads)
        self._threads_asked = threads

    def predict(self, x: Pictures, *, fit: bool | None = None) -> NDArray[Any]:
        """The likeliest of `classes` for each picture."""
        return self._classes.take(self._answer(x, _core.BEST_CLASSES, fit))

    def predict_proba(self, x: Pictures, *, fit: bool | None = None) -> NDArray[np.float32]:
        """N x classes: the softmax of the scores."""
        return self._answer(x, _core.PROBABILITIES, fit)

    def scores(self, x: Pictures, *, fit: bool | None = None) -> NDArray[np.float32]:
        """N x classes: the raw outputs, averaged over the model's test-time views if it has any."""
        return self._answer(x, _core.SCORES, fit)

    def features(self, x: Pictures, layer: str, *, fit: bool | None = None) -> NDArray[np.float32]:
        """N x C x H x W: a layer's outputs, after its activation.

        `layer` is as in `print(model)`, such as "conv4", or a name from the config, or "input".
        """
        wanted = self._native.map_named(encoded(layer, "layer"))
        return self._answer(x, wanted, fit).transpose(0, 3, 1, 2)

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Writes the model file. Without `force` it replaces only another convnet model."""
        self._native.write(encoded_path(path, "path"), False, bool(force))

    def export(self, path: StrPath, *, force: bool = False) -> None:
        """Writes ONNX, as convnet-export does. Without `force` it replaces only such a file."""
        self._native.write(encoded_path(path, "path"), True, bool(force))

    def to_torch(self) -> "torch.nn.Module":
        """A copy in evaluation mode that takes N x C x H x W pixels from 0 to 255.

        It gives N x classes scores, or N x classes x rows x columns for larger pictures. Its
        `network` is the layers alone, whose state dict has the model file's names.
        """
        from .pytorch import pixel_classifier

        return pixel_classifier(*self._native.contents())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.encode(), self._classes, self._threads_asked)

    def __repr__(self) -> str:
        channels, height, width = self.input_shape
        return f"<convnet.Model: {height}x{width}x{channels} to {len(self._classes)} classes>"

    def __str__(self) -> str:
        return self._native.layer_table().rstrip()

    def _answer(
        self, x: Pictures, wanted: int, fit: bool | None, warn: bool = True
    ) -> NDArray[Any]:
        answer = None
        # For one picture, checking the arguments and starting a thread would be most of the time.
        if fit is None and type(x) is np.ndarray and x.dtype.kind in "uf":
            answer = self._native.answer_array(x, wanted, False, self._threads, None)
        values, notes = answer or self._answer_anything(x, wanted, fit)
        if notes and warn:
            warnings.warn("; ".join(notes), stacklevel=3)
        return values

    def _answer_anything(
        self, x: Any, wanted: int, fit: bool | None
    ) -> tuple[NDArray[Any], list[str]]:
        if fit is not None and not isinstance(fit, bool):
            raise TypeError(f"fit must be True, False or None, not {type(fit).__name__}")
        native, threads = self._native, self._threads
        x = [x] if is_path(x) else x
        task: Task[Any]
        if isinstance(x, list | tuple) and x and is_path(x[0]):
            files = [encoded_path(file, "a picture's file") for file in x]
            task = Task()
            answer = task.run(
                lambda: native.answer_files(files, wanted, _FITTINGS[fit], threads, task.control)
            )
        else:
            array = as_pictures(x, "x")
            answer = native.answer_array(array, wanted, bool(fit), threads, None)
            if answer is None:
                task = Task()
                answer = task.run(
                    lambda: native.answer_array(array, wanted, bool(fit), threads, task.control)
                )
        return answer[0], answer[1]


def _unpickle(file: bytes, classes: NDArray[Any], threads: int | None) -> Model:
    return Model(_core.Model.decode(file), classes, threads)


def load(path: StrPath, *, threads: int | None = None) -> Model:
    """Reads a model file, a checkpoint, or the model of a run folder."""
    return Model(_core.Model.load(encoded_path(path, "path")), threads=threads)
