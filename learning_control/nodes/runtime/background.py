"""Slow work beside the loop, such as loading a model or writing a file."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

import rclpy.task

from learning_control.errors import InputError
from learning_control.nodes.runtime.processes import call_in_child
from learning_control.storage.formats import FileFormat

Result = TypeVar("Result")


class Background(Generic[Result]):
    """Runs one job at a time in a thread. Only the newest request counts.

    It replaces one that waits, and the result of one that already runs is thrown away.

    Args:
        lockstep: Whether time waits for the nodes. A job then runs to its end within `poll`.
    """

    def __init__(self, lockstep: bool = False) -> None:
        self._lockstep = lockstep
        self._running: Future[Result] | None = None
        self._waiting: Callable[[], Result] | None = None
        self._is_outdated = False  # the job that runs

    @property
    def busy(self) -> bool:
        """Whether a job waits, runs, or has a result that `poll` has yet to take."""
        return self._running is not None or self._waiting is not None

    def request(self, job: Callable[[], Result] | None) -> None:
        """Have `job` run next. None only withdraws the last request."""
        self._waiting = job
        self._is_outdated = True

    def poll(self) -> Result | None:
        """Start the job that waits. Call it in each tick while it is `busy`.

        Returns:
            The newest job's result, once; until then None.

        Raises:
            InputError: If that job has failed, in whatever way.
        """
        if self._running and self._running.done():
            finished = self._running
            self._running = None
            if not self._is_outdated:
                return finished.result()
        if self._waiting and not self._running:
            self._start(self._waiting)
        return None

    def _start(self, job: Callable[[], Result]) -> None:
        self._running = Future()
        # A daemon, unlike a pool's thread, does not hold up Ctrl-C.
        thread = threading.Thread(target=_work, args=(job, self._running), daemon=True)
        thread.start()
        if self._lockstep:
            thread.join()
        self._waiting = None
        self._is_outdated = False


def _work(job: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(job())
    except InputError as error:
        future.set_exception(error)
    except Exception as error:  # such as a full disk: control must go on
        future.set_exception(InputError(f"{type(error).__name__}: {error}"))


def call_apart(job: Callable[[], Result], lockstep: bool) -> Result:
    """Call a picklable `job` that would hold the interpreter's lock for many ticks.

    Within a background job it gets a process of its own, unless time waits for the nodes.
    """
    is_beside_loop = threading.current_thread() is not threading.main_thread() and not lockstep
    return call_in_child(job) if is_beside_loop else job()


class Saver:
    """Answers a Trigger service once a file is written. Call `poll` while it is `busy`.

    Args:
        kind: What it writes. A file may replace one of that kind, and no other.
        lockstep: Whether time waits for the nodes.
    """

    def __init__(self, kind: FileFormat, lockstep: bool) -> None:
        self._kind = kind
        self._writing: Background[Path] = Background(lockstep)
        self._answer: Any = None

    @property
    def busy(self) -> bool:
        """Whether a file is being written."""
        return self._writing.busy

    async def save(self, write: Callable[[Path], None], path: Path, response: Any) -> Any:
        """Call `write(path)` beside the loop.

        Returns:
            The service's `response`, with the path as its message, or else why it failed.
        """
        if self.busy:
            response.message = "the last save has not finished; call again"
            return response

        def job() -> Path:
            if path.exists() and not self._kind.describes(path):
                raise InputError(
                    f"{path}: exists already, and is another kind of file; choose another name"
                )
            write(path)
            return path

        self._answer = rclpy.task.Future()
        self._writing.request(job)
        response.success, response.message = await self._answer
        return response

    def poll(self) -> None:
        """Let `save` answer, if its file is done."""
        try:
            if path := self._writing.poll():
                self._answer.set_result((True, str(path)))
        except InputError as error:
            self._answer.set_result((False, str(error)))
