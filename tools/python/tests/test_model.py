import ctypes
import io
import mmap
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support import CHECKOUT, Digits, command, file_of, train

import convnet

POOL_WITH_NORM = """
[conv]
filters = 4
size = 4
stride = 4
activation = linear
[pool]
size = 2
batch_norm = true
activation = gelu
[conv]
filters = classes
size = full
[augment]
test_flip = true
test_translate = 2
[train]
epochs = 1
"""


def predicted_by_command(run: convnet.Run, *inputs: str) -> pd.DataFrame:
    printed = command("convnet-predict", run.folder, *inputs, "--scores", "--threads", 1).stdout
    return pd.read_csv(io.StringIO(printed))


def test_scores_are_the_commands(kept: convnet.Run, digits: Digits) -> None:
    x = np.tile(digits.train[0], (11, 1, 1))
    np.save("x.npy", x)
    theirs = predicted_by_command(kept, "x.npy")
    assert kept.folder is not None
    model = convnet.load(kept.folder)
    assert np.array_equal(model.scores(x), theirs.filter(like="score_").to_numpy(np.float32))
    assert np.array_equal(model.predict(x), theirs["label"])
    assert np.allclose(model.predict_proba(x).max(axis=1), theirs["probability"], atol=1e-6)


def test_files_are_prepared_as_the_command_prepares_them(kept: convnet.Run, digits: Digits) -> None:
    Image.fromarray(digits.test[0][0]).save("plain.png")
    Image.fromarray(255 - digits.test[0][1]).resize((150, 200)).save("drawn.png")
    theirs = predicted_by_command(kept, "plain.png", "drawn.png").filter(like="score_")
    with pytest.warns(UserWarning, match="fitted 1 of the 2"):
        ours = kept.model.scores(["plain.png", Path("drawn.png")])
    assert np.array_equal(ours, theirs.to_numpy(np.float32))
    drawn = np.asarray(Image.open("drawn.png"))[None]
    assert np.allclose(kept.model.scores(drawn, fit=True), ours[1], atol=1e-4)


@pytest.mark.filterwarnings("ignore:x is read on a scale of its own")
def test_one_picture_or_none_is_a_batch(kept: convnet.Run, digits: Digits) -> None:
    x, model = digits.test[0], kept.model
    for one in (x[0], x[0].ravel(), x[0, :, :, None], x[0] / 255, x[:1, None]):
        assert np.array_equal(model.scores(one), model.scores(x[:1]))
    assert np.allclose(model.scores(x[0]), model.scores(x)[:1], atol=1e-4)
    assert model.predict(x[:0]).shape == (0,) and model.scores(x[:0]).shape == (0, 10)


@pytest.mark.parametrize(
    "x",
    [
        None,
        7,
        "no-such.png",
        ["a.png", 3],
        np.zeros((100, 120)),
        np.zeros((2, 0, 28)),
        np.full((2, 28, 28), np.inf),
        np.zeros((2, 2, 2, 2, 2)),
        np.zeros((2, 28, 28), np.longdouble),
        np.zeros(3, [("a", int)]),
        np.broadcast_to(np.uint8(0), (2**40, 28, 28)),
        np.broadcast_to(np.uint8(0), (1, 2**31, 2**31)),
        torch.zeros(1, 28, 28, device="meta"),
    ],
    ids=lambda x: str(getattr(x, "shape", x)),
)
def test_bad_pictures_are_refused(x: Any, kept: convnet.Run) -> None:
    with pytest.raises((TypeError, ValueError)):
        kept.model.predict(x)


def test_nothing_is_read_outside_an_array(digits: Digits) -> None:
    x, y = (part[:256] for part in digits.train)
    memory = np.frombuffer(mmap.mmap(-1, x.size + 2 * mmap.PAGESIZE), np.uint8)
    fenced = memory[mmap.PAGESIZE : -mmap.PAGESIZE].reshape(x.shape)
    fenced[:] = x
    for fence in (memory, memory[-mmap.PAGESIZE :]):
        address = ctypes.c_void_p(fence.ctypes.data)
        assert ctypes.CDLL(None).mprotect(address, mmap.PAGESIZE, 0) == 0
    for warps in ({}, {"augment.translate": 3}, {"augment.rotate": 20, "augment.flip": True}):
        model = train((fenced, y), set=warps | {"data.validation": 0}).model
        assert np.array_equal(model.scores(fenced), model.scores(x))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("arch", ["odd_graph.cfg", "odd_shapes.cfg", POOL_WITH_NORM], ids=len)
def test_the_torch_module_gives_the_scores(arch: str) -> None:
    random = np.random.default_rng(1)
    x = random.integers(0, 256, (40, 3, 23, 19), np.uint8)
    config = arch if "\n" in arch else CHECKOUT / "tests/support" / arch
    settings = {"train.epochs": 1, "data.normalize": "standard"}
    model = train((x, np.arange(40) % 3), config, set=settings).model
    state = torch.get_rng_state()
    module = model.to_torch()
    assert torch.equal(state, torch.get_rng_state())
    assert np.allclose(module(torch.from_numpy(x)).detach(), model.scores(x), atol=1e-4)


def test_features_are_those_of_the_torch_layers(kept: convnet.Run, digits: Digits) -> None:
    x = digits.test[0][:, None]
    network: Any = kept.model.to_torch().network
    expected = network.conv1(torch.from_numpy(x) / 255).relu().detach()
    for name in ("conv1", "stem"):
        assert np.allclose(kept.model.features(x, name), expected, atol=1e-5)
    with pytest.raises(ValueError, match="conv"):
        kept.model.features(x, "conv9")


def test_files_are_the_commands_and_replace_only_their_kind(kept: convnet.Run) -> None:
    command("convnet-export", kept.folder, "--onnx", "theirs.onnx")
    kept.model.export("ours.onnx")
    kept.model.export("ours.onnx")
    assert Path("ours.onnx").read_bytes() == Path("theirs.onnx").read_bytes()
    assert kept.folder is not None
    assert file_of(kept.model) == (kept.folder / "model.safetensors").read_bytes()
    with pytest.raises(ValueError, match="exists"):
        kept.model.save("ours.onnx")
    kept.model.save("ours.onnx", force=True)
    assert file_of(convnet.load("ours.onnx")) == file_of(kept.model)


def test_a_run_pickles(kept: convnet.Run) -> None:
    copy = pickle.loads(pickle.dumps(kept))
    assert file_of(copy.model) == file_of(kept.model) and copy.history == kept.history


def test_threads_share_a_model(kept: convnet.Run, digits: Digits) -> None:
    batches = [digits.train[0][at : at + 1 + at % 40] for at in range(300)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(kept.model.scores, batches))
    assert all(map(np.array_equal, together, map(kept.model.scores, batches)))
