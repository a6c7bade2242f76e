"""These tests need the package installed, and the commands in $CONVNET_BIN or build/bin."""

from pathlib import Path

import pytest
from support import TINY, Digits, read_digits

import convnet


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("here", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.delenv("CONVNET_DATA", raising=False)


@pytest.fixture(scope="session")
def digits() -> Digits:
    return read_digits()


@pytest.fixture(scope="session")
def kept(digits: Digits, tmp_path_factory: pytest.TempPathFactory) -> convnet.Run:
    """A finished run with a folder."""
    out = tmp_path_factory.mktemp("runs") / "kept"
    return convnet.train(TINY, digits.train, test=digits.test, out=out, threads=1, verbose=False)
