"""Slow work beside the loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from learning_control.errors import InputError

Result = TypeVar("Result")


class Background(Generic[Result]):
    """One job at a time. A newer request replaces one that waits, and outdates one that runs.

    In `lockstep`, time waits for the job, so it runs within `poll`.
    """

    def __init__(self, lockstep: bool = False) -> None:
        self._lockstep = lockstep
        self._running: Future[Result] | None = None
        self._waiting: Callable[[], Result] | None = None
        self._outdated = False

    @property
    def busy(self) -> bool:
        return self._running is not None or self._waiting is not None

    def request(self, job: Callable[[], Result] | None) -> None:
        """None only withdraws the last request."""
        self._waiting, self._outdated = job, True

    def poll(self) -> Result | None:
        """Call each tick. Once the newest job ends, return its result or raise InputError."""
        if self._running and self._running.done():
            finished, self._running = self._running, None
            if not self._outdated:
                return finished.result()
        if self._waiting and not self._running:
            self._running = Future()
            # A daemon, unlike a pool's thread, does not hold up Ctrl-C.
            thread = threading.Thread(
                target=_work, args=(self._waiting, self._running), daemon=True
            )
            thread.start()
            if self._lockstep:
                thread.join()
            self._waiting, self._outdated = None, False
        return None


def _work(job: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(job())
    except InputError as error:
        future.set_exception(error)
    except Exception as error:  # such as a full disk: control must go on
        future.set_exception(InputError(f"{type(error).__name__}: {error}"))
