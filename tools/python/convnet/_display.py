"""Progress and reports, in a terminal or a notebook."""

import html
import sys
import time
from typing import Any

from . import _core


class Silent:
    """Shows nothing."""

    def note(self, text: str) -> None:
        """Lines that stay."""

    def status(self, line: str) -> None:
        """The latest figures."""

    def begin(self, label: str) -> None:
        """The data is loaded, and progress now counts training pictures."""

    def update(self, done: int, total: int) -> None:
        pass

    def close(self, finished: bool) -> None:
        pass


class Terminal(Silent):
    """The commands' own lines and bar, on standard error."""

    def __init__(self) -> None:
        self._bar = _core.Progress("loading", "pictures")

    def note(self, text: str) -> None:
        self._bar.clear()
        if sys.stderr is not None:
            print(text, end="", file=sys.stderr, flush=True)

    def status(self, line: str) -> None:
        self.note(line)

    def begin(self, label: str) -> None:
        self._bar.clear()
        self._bar = _core.Progress(label, "images")

    def update(self, done: int, total: int) -> None:
        self._bar.update(done, total)

    def close(self, finished: bool) -> None:
        self._bar.clear()


class Notebook(Silent):
    """One output that is redrawn in place. It needs no widgets."""

    def __init__(self) -> None:
        from IPython.display import display

        self._notes, self._status, self._label, self._share = "", "", "loading", 0.0
        self._drawn_at = time.monotonic()
        self._output: Any = display(self._bundle(), raw=True, display_id=True)

    def note(self, text: str) -> None:
        self._notes += text

    def status(self, line: str) -> None:
        self._status = line.strip()

    def begin(self, label: str) -> None:
        self._label, self._share = label, 0.0

    def update(self, done: int, total: int) -> None:
        self._share = min(done / total, 1.0) if total > 0 else 0.0
        # Jupyter drops the messages of a cell that sends too many.
        if time.monotonic() - self._drawn_at >= 0.1:
            self._draw()

    def close(self, finished: bool) -> None:
        self._share = 1.0 if finished else self._share
        self._draw()

    def _draw(self) -> None:
        self._drawn_at = time.monotonic()
        self._output.update(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, str]:
        figures = f"{self._label} {self._share:.0%}  {self._status}"
        return {
            "text/plain": self._notes + figures,
            "text/html": f"<pre style='white-space:pre-wrap'>{html.escape(self._notes)}"
            f"<progress value='{self._share:.4f}'></progress> {html.escape(figures)}</pre>",
        }


def display_for(verbose: bool) -> Silent:
    if not verbose:
        return Silent()
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return Notebook() if in_notebook else Terminal()


def framed(page: str) -> str:
    """A whole page within a notebook, where neither's styles reach the other."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts" title="convnet report" '
        'style="width:100%;height:720px;border:0"></iframe>'
    )
