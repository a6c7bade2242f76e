"""Living in one process with PyTorch, forks, signals and other threads."""

import ctypes
import json
import os
import signal
from pathlib import Path

import pytest
import torch
from support import Digits, file_of, run_script, train

import convnet

SET_UP = """
import os, threading, time
import numpy as np
from support import read_digits, train
x, y = read_digits().train
"""

USE_TORCH = """
import torch
torch.set_num_threads(2)
convolve = lambda: torch.conv2d(torch.ones(8, 8, 64, 64), torch.ones(8, 8, 3, 3)).mean().item()
assert convolve() == 72
"""

USE_CONVNET = f"""{SET_UP}
model = train((x, y), threads=2).model
print(model.scores(x).tobytes().hex()[:400], model.predict(x[0]))
"""


def printed_by(run: convnet.Run, digits: Digits) -> str:
    x = digits.train[0]
    return f"{run.model.scores(x).tobytes().hex()[:400]} {run.model.predict(x[0])}\n"


def in_child(body: str) -> str:
    return f"""
import os, signal, sys
sys.stdout.flush()
if os.fork() == 0:
    signal.alarm(60)
    exec({body!r})
    sys.stdout.flush()
    os._exit(0)
assert os.wait()[1] == 0
"""


def test_torch_first_and_a_fork_before_the_import(kept: convnet.Run, digits: Digits) -> None:
    printed = run_script(USE_TORCH, in_child(USE_CONVNET), USE_CONVNET, USE_TORCH)
    assert printed == 2 * printed_by(kept, digits)


def test_torch_second_and_a_fork_after_both(
    kept: convnet.Run, digits: Digits, monkeypatch: pytest.MonkeyPatch
) -> None:
    # scikit-learn sets this, and LLVM's OpenMP then stays broken after a fork.
    monkeypatch.setenv("KMP_INIT_AT_FORK", "FALSE")
    inherited = "print(model.scores(x).tobytes().hex()[:400], model.predict(x[0]))"
    printed = run_script(USE_CONVNET, USE_TORCH, in_child(inherited + USE_CONVNET), USE_CONVNET)
    assert printed == 4 * printed_by(kept, digits)


def test_a_fork_beside_a_working_thread_fails_clearly_and_exit_is_clean() -> None:
    work = """
    model = train((x, y)).model
    endless = {"train.epochs": 100_000}
    threading.Thread(target=lambda: train((x, y), set=endless), daemon=True).start()
    threading.Thread(target=lambda: [model.predict(x) for _ in iter(int, 1)], daemon=True).start()
    time.sleep(0.5)
    """
    attempt = "try: model.predict(x)\nexcept RuntimeError as error: print(error)"
    assert "'spawn'" in run_script(SET_UP, work, in_child(attempt))


def test_callbacks_have_the_callers_settings(digits: Digits, kept: convnet.Run) -> None:
    def settings() -> tuple[int, bool, int]:
        return torch.get_num_threads(), float.fromhex("0x1p-1022") / 2 > 0, libm.fegetround()

    libm, seen = ctypes.CDLL("libm.so.6"), []
    torch.set_num_threads(3)
    # Rounding towards zero on x86-64, or else on Arm. It must not reach the run either.
    assert libm.fesetround(0xC00) == 0 or libm.fesetround(0xC00000) == 0
    try:
        before = settings()
        run = train(digits.train, threads=2, on_epoch=lambda _: seen.append(settings()))
        run.model.predict(digits.test[0][0])
        seen.append(settings())
    finally:
        libm.fesetround(0)
        torch.set_num_threads(1)
    assert seen == [before] * 4 and file_of(run.model) == file_of(kept.model)


def test_ctrl_c_leaves_a_checkpoint_even_without_a_folder(digits: Digits) -> None:
    def press_ctrl_c(epoch: convnet.Epoch) -> None:
        if epoch["epoch"] == 1:
            signal.setitimer(signal.ITIMER_REAL, 0.02)

    # A job in the background starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    before = signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as interrupt:
        train(digits.train, set={"train.epochs": 100_000}, on_epoch=press_ctrl_c)
    signal.signal(signal.SIGALRM, before)

    (folder,) = Path("../temporary").resolve().glob("*/*")
    assert f"resume={str(folder)!r}" in interrupt.value.__notes__[0]
    resumed = train(digits.train, None, resume=folder, on_epoch=lambda _: True)
    assert len(resumed.history) > 2
    assert json.loads((folder / "run.json").read_text())["status"] == "stopped"
