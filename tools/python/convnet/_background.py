"""Long calls run on a thread of their own, while the caller's thread waits for news of them.

So the caller hears Ctrl-C, and runs callbacks under its own floating-point and OpenMP settings.
"""

import atexit
import os
import queue
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from . import _core

Result = TypeVar("Result")

POLL_SECONDS = 0.1
#: A task that takes longer to save its work after Ctrl-C finishes that in the background.
STOP_SECONDS = 0.8

_unfinished: set["Task[object]"] = set()


class Task(Generic[Result]):
    """One call of the extension."""

    def __init__(self) -> None:
        self.control = _core.Control()
        self.abandoned = False
        self._calls: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        # Not Thread.join: an interrupt can leave that believing that the thread has ended.
        self._ended = threading.Event()

    def post(self, call: Callable[[], object]) -> None:
        """Has the caller's thread make the call."""
        self._calls.put(call)

    def ask(self, call: Callable[[], object]) -> None:
        """The same, and waits for it. If it raises, the task is stopped before this returns."""
        answered = threading.Event()
        self.post(call)
        self.post(answered.set)
        while not self.abandoned and not answered.wait(POLL_SECONDS):
            pass

    def abandon(self) -> None:
        self.control.stop()
        self.abandoned = True

    def run(self, work: Callable[[], Result], poll: Callable[[], None] = lambda: None) -> Result:
        results: list[Result] = []
        errors: list[BaseException] = []

        def work_and_end() -> None:
            try:
                _unfinished.add(self)  # type: ignore[arg-type]
                results.append(work())
            except BaseException as error:
                errors.append(error)
            finally:
                _unfinished.discard(self)
                self._ended.set()
                self._calls.put(None)

        try:
            threading.Thread(target=work_and_end, name="convnet", daemon=True).start()
            self._serve(poll)
        except BaseException as error:
            self.abandon()
            if self in _unfinished:
                self._ended.wait(STOP_SECONDS if isinstance(error, KeyboardInterrupt) else None)
            raise
        if errors:
            raise errors.pop()
        return results.pop()

    def _serve(self, poll: Callable[[], None]) -> None:
        process = os.getpid()
        while os.getpid() == process:
            try:
                call = self._calls.get(timeout=POLL_SECONDS)
            except queue.Empty:
                poll()
                continue
            if call is None:
                return
            call()
            poll()
        raise RuntimeError("a callback forked, and the run goes on in the parent process only")


def wait_for_abandoned() -> None:
    """They may hold the very folder that is now to be resumed."""
    for task in list(_unfinished):
        if task.abandoned:
            task._ended.wait()


@atexit.register
def _stop_all() -> None:
    for task in list(_unfinished):
        task.abandon()
    wait_for_abandoned()
    _core.prepare_for_exit()


os.register_at_fork(after_in_child=_unfinished.clear)
