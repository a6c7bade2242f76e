import gzip
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import convnet

CHECKOUT = Path(__file__).parents[3]
COMMANDS = Path(os.environ.get("CONVNET_BIN", CHECKOUT / "build/bin")).absolute()

TINY = """
[conv]
name = stem
filters = 8
size = 7
stride = 7
[conv]
filters = classes
size = full
[train]
optimizer = adam
learning_rate = 0.02
batch_size = 16
epochs = 3
"""

Part = tuple[NDArray[Any], NDArray[Any]]


class Digits(NamedTuple):
    train: Part
    test: Part


def read_digits() -> Digits:
    def part(name: str, count: int) -> Part:
        def read(kind: str, offset: int) -> NDArray[Any]:
            file = CHECKOUT / f"data/mnist-sample/{name}-{kind}-ubyte.gz"
            return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=offset)

        x, y = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
        chosen = np.random.default_rng(0).permutation(len(x))[:count]
        return x[chosen], y[chosen]

    return Digits(part("train", 400), part("test", 100))


def train(data: Any, arch: Any = TINY, **options: Any) -> convnet.Run:
    options = {"threads": 1, "verbose": False} | options
    return convnet.train(arch, data, **options)


def file_of(model: convnet.Model) -> bytes:
    model.save("compared.safetensors")
    return Path("compared.safetensors").read_bytes()


def command(name: str, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in (COMMANDS / name, *arguments)]
    result = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stderr
    return result


def save_for_commands(digits: Digits) -> None:
    """As tiny.cfg and digits.npz."""
    Path("tiny.cfg").write_text(TINY)
    (x, y), (test_x, test_y) = digits
    np.savez("digits.npz", x_train=x, y_train=y, x_test=test_x, y_test=test_y)


def run_script(*pieces: str) -> str:
    """In a new interpreter, which must end cleanly. A hang is a failure."""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    result = subprocess.run(
        [sys.executable, "-c", "\n".join(map(textwrap.dedent, pieces))],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | {"PYTHONPATH": path},
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
