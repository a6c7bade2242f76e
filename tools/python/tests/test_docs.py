import re
from pathlib import Path
from typing import Any

import pytest
from support import CHECKOUT, Digits, save_for_commands

import convnet


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page: str, digits: Digits, monkeypatch: pytest.MonkeyPatch) -> None:
    """As they are written, but with few pictures as "mnist", and a short sweep."""
    save_for_commands(digits)
    Path("data/mnist").mkdir(parents=True)
    Path("digits.npz").rename("data/mnist/digits.npz")
    sweep = convnet.sweep

    def short_sweep(*arguments: Any, **options: Any) -> convnet.Sweep:
        short = {"sweep.seeds": 2, "tune.seeds": 1, "tune.final_seeds": 1, "train.epochs": 1}
        short |= {"data.limit": 50}
        return sweep(*arguments, **options | {"set": options.get("set", {}) | short})

    monkeypatch.setattr(convnet, "sweep", short_sweep)
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / page).read_text())
    assert examples
    exec("\n".join(examples), {})
