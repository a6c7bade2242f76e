"""The scikit-learn estimator."""

import json
import math
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arguments import Array, Request, Settings, StrPath, as_pictures, value_text
from ._model import Model
from ._runs import Listener, first_sentence, flat_row


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A convolutional network as a scikit-learn classifier. It writes no files.

    `X` is pictures in any layout that `convnet.train` takes. Rows are square pictures if their
    length allows, and otherwise pictures one pixel high.

    Args:
        arch: A shipped config's name, a config's path, or its text.
        epochs, learning_rate, batch_size, seed: The keys of [train]; None leaves the config's.
        set: Any other overrides. As in `train`, the config's share of the pictures is held out for
            validation; `{"data.validation": 0}` trains on all.
        image_shape: What each row holds, such as `(48, 64)` or `(3, 32, 32)`.
        threads: By default all that are available, which joblib shares out under `n_jobs`.
        verbose: Whether to show notes and progress.

    Attributes:
        classes_: The labels, in the order of the columns of `predict_proba`.
        model_: The `convnet.Model`.
        history_: As `Run.history`.
    """

    def __init__(
        self,
        arch: StrPath = "starter",
        *,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        seed: int | None = None,
        set: Settings | None = None,
        image_shape: tuple[int, ...] | None = None,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.arch = arch
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.seed = seed
        self.set = set
        self.image_shape = image_shape
        self.threads = threads
        self.verbose = verbose

    def fit(self, X: Array, y: Array) -> Self:
        """Trains from fresh weights. A run that diverges raises ValueError."""
        X, y = validate_data(self, X, y, allow_nd=True)
        check_classification_targets(y)
        classes, indices = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only 1 class, and a classifier needs two or more")
        request = Request.of(self.arch, "arch", self.set, self.threads)
        for key in ("epochs", "learning_rate", "batch_size", "seed"):
            if (value := getattr(self, key)) is not None:
                request.assign(f"train.{key}", value_text(key, value))
        request.add_data((self._pictures(X), indices), None, None, None)

        listener = Listener(request, self.verbose)
        native, text, _, trouble = listener.follow(
            lambda: _core.train(request, b"", False, listener.task.control, listener)
        )
        record = json.loads(text)
        if record["status"] == "diverged":
            raise ValueError(f"{first_sentence(trouble)}; a lower learning_rate often helps")
        if record["status"] == "collapsed":
            warnings.warn(first_sentence(trouble), ConvergenceWarning, stacklevel=2)
        self.classes_ = classes
        self.model_ = Model(native, classes, self.threads)
        self.history_ = [flat_row(row) for row in record["epochs"]]
        return self

    def predict(self, X: Array) -> NDArray[Any]:
        """The likeliest of `classes_` for each picture."""
        best = self._answer(X, _core.BEST_CLASSES)
        return self.classes_.take(best)

    def predict_proba(self, X: Array) -> NDArray[np.float32]:
        """N x classes."""
        return self._answer(X, _core.PROBABILITIES)

    def _answer(self, X: Array, wanted: int) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        pictures = self._pictures(validate_data(self, X, reset=False, allow_nd=True))
        return self.model_._answer(pictures, wanted, None, warn=self.verbose)

    def _pictures(self, X: NDArray[Any]) -> NDArray[Any]:
        """Never to be mistaken for one picture: the first axis counts them."""
        X = as_pictures(X, "X")
        if self.image_shape is not None:
            X = X.reshape(len(X), *self.image_shape)
        if X.ndim == 2 and not _core.is_square_picture(X.shape[1]):
            X = X[:, None]
        elif X.ndim == 2 and math.isqrt(X.shape[1]) ** 2 == X.shape[1]:
            X = X.reshape(len(X), math.isqrt(X.shape[1]), -1)
        return X[..., None] if X.ndim == 3 else X
