"""Trains, compares and uses convolutional networks on the CPU, with runs that repeat bit for bit.

>>> run = convnet.train("fcn", (x, y), test=(test_x, test_y))
>>> run.test_accuracy, run.model.predict(test_x)
"""

import os
from typing import TYPE_CHECKING

from . import _core
from ._model import Model, load
from ._runs import Epoch, Run, Sweep, sweep, train

if TYPE_CHECKING:
    from ._classifier import Classifier as Classifier

# Classifier is left out, so that `import *` does not need scikit-learn.
__all__ = ["Epoch", "Model", "Run", "Sweep", "load", "sweep", "train"]
__version__: str = _core.VERSION

# The configs and the sample are installed beside the extension.
_core.prefer_resource_folder(os.fsencode(os.path.dirname(os.path.abspath(_core.__file__))))

if not TYPE_CHECKING:

    def __getattr__(name):
        if name != "Classifier":
            raise AttributeError(f"module 'convnet' has no attribute {name!r}")
        from ._classifier import Classifier

        return Classifier
