"""Checks the types of what callers pass. What it means is for the library to judge."""

import numbers
import operator
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

StrPath: TypeAlias = str | os.PathLike[str]
#: A numpy array, a CPU tensor, a data frame, or anything else that numpy.asarray takes.
Array: TypeAlias = Any
#: A data set's name or path, or pictures and their labels.
Data: TypeAlias = StrPath | tuple[Array, Array]
Settings: TypeAlias = Mapping[str, object]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def encoded(text: StrPath, name: str) -> bytes:
    if not is_path(text):
        raise TypeError(f"{name} must be a str or a path, not {type(text).__name__}")
    result = os.fsencode(text)
    if not result or b"\0" in result:
        raise ValueError(f"{name} holds a null character" if result else f"{name} is empty")
    return result


def encoded_path(path: StrPath, name: str) -> bytes:
    """No shell has been here to expand `~`."""
    return os.path.expanduser(encoded(path, name))


def whole_number(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    return operator.index(value)


def thread_count(threads: int | None) -> int:
    if threads is None:
        return _core.default_threads()
    if not 1 <= whole_number(threads, "threads") <= _core.MAX_THREADS:
        raise ValueError(f"{threads} threads were asked for; choose 1 to {_core.MAX_THREADS}")
    return int(threads)


def as_array(value: Array) -> NDArray[Any]:
    """Shares the memory of an array or a tensor."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        value = value.detach()
        value = (value.float() if value.dtype == torch.bfloat16 else value).numpy()
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError("an array has masked values; fill them first")
    return np.asarray(value)


def as_pictures(value: Array, name: str) -> NDArray[Any]:
    array = as_array(value)
    if array.dtype == object and array.ndim > 1:
        array = array.astype(np.float64)  # as from a data frame with columns of several types
    if array.dtype.kind not in "buif":
        found = f"values of type {array.dtype}" if array.ndim else type(value).__name__
        raise TypeError(f"{name} must be an array of real numbers, not {found}")
    return array


def is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA is neither equal nor unequal to itself
        return True


def as_labels(labels: NDArray[Any], name: str) -> NDArray[Any]:
    """As numbers or text, which the npy reader takes."""
    if labels.ndim == 0:
        raise TypeError(f"{name} must hold a value for each picture, not {labels.item()!r:.60}")
    if labels.dtype.kind not in "buifSU":
        items = labels.ravel().tolist()
        for index, item in enumerate(items):
            if is_missing(item):
                raise ValueError(f"{name} has no value at index {index}")
        numeric = all(isinstance(item, int | float | np.number) for item in items)
        plain = np.array(items) if numeric else None
        if plain is None or plain.dtype.kind not in "buif":
            plain = np.array([str(item) for item in items], dtype=str)
        labels = plain.reshape(labels.shape)
    # The reader takes numbers as doubles, in which huge ones would run together. A broadcast array
    # may be too long to look through.
    whole = labels.dtype.kind in "ui" and labels.size > 0 and labels.strides[0] != 0
    huge = whole and max(-int(labels.min()), int(labels.max())) > 2**52
    return labels.astype(str) if huge else labels


def value_text(key: str, value: object) -> bytes:
    """As it would be typed after --set."""
    if isinstance(value, os.PathLike):
        return _core.quote_value(encoded_path(value, key))
    if isinstance(value, str):
        return encoded(value, key) if value else b""
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    if isinstance(value, numbers.Real):
        return str(value).encode()
    if isinstance(value, np.ndarray):
        return value_text(key, value.tolist())
    if isinstance(value, list | tuple) and not any(isinstance(v, list | tuple) for v in value):
        return b",".join(value_text(key, item) for item in value)
    raise TypeError(
        f"set[{key!r}] must be text, a number, a bool, a path or a list of those, "
        f"not {type(value).__name__}"
    )


@dataclass
class Request:
    """What the extension is told of a run or a sweep."""

    source: bytes
    is_text: bool
    threads: int
    folder: bytes = b""
    assignments: list[bytes] = field(default_factory=list)
    #: For each part: pictures, labels and perhaps groups.
    arrays: dict[str, tuple[NDArray[Any], ...]] = field(default_factory=dict)
    #: The training labels as the caller has them.
    labels: NDArray[Any] | None = None

    @classmethod
    def of(cls, source: StrPath, name: str, set: Settings | None, threads: int | None) -> "Request":
        is_text = isinstance(source, str) and "\n" in source
        text = encoded(source, name) if is_text else encoded_path(source, name)
        request = cls(text, is_text, thread_count(threads))
        if set is not None and not isinstance(set, Mapping):
            raise TypeError(
                f"set must be a dict such as {{'train.epochs': 3}}, not {type(set).__name__}"
            )
        for key, value in (set or {}).items():
            request.assign(key, value_text(key, value))
        return request

    def assign(self, key: str, value: bytes) -> None:
        self.assignments.append(encoded(key, "a key of set") + b"=" + value)

    def add_data(
        self, data: Data | None, validation: Data | None, test: Data | None, groups: Array
    ) -> None:
        self._add_part("train", "data", "data.path", data)
        self._add_part("validation", "validation", "data.validation_path", validation)
        self._add_part("test", "test", "data.test_path", test)
        if groups is None:
            return
        if "train" not in self.arrays:
            raise ValueError("groups goes with data that is arrays; for files, set data.group")
        self.arrays["train"] += (as_labels(as_array(groups), "groups"),)
        self.assign("data.group", b"groups")

    def _add_part(self, part: str, name: str, key: str, data: Any) -> None:
        if data is None:
            return
        if is_path(data):
            return self.assign(key, _core.quote_value(encoded_path(data, name)))
        if not isinstance(data, tuple | list) or len(data) != 2:
            raise TypeError(
                f"{name} must be a name, a path or a pair (pictures, labels), "
                f"not {type(data).__name__}"
            )
        prefix = "" if part == "train" else f"{part} "
        labels = as_array(data[1])
        self.arrays[part] = as_pictures(data[0], f"{prefix}x"), as_labels(labels, f"{prefix}y")
        self.assign(key, _core.ARRAYS.encode())
        if part == "train":
            self.labels = labels
