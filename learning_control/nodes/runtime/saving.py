"""Answering a Trigger service once a file is written, which is done beside the loop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.task import Future

from learning_control.errors import InputError
from learning_control.nodes.runtime.background import Background


class Saver:
    """Writes one file at a time. Call `poll` while it is `busy`."""

    def __init__(self, lockstep: bool) -> None:
        self._writing: Background[Path] = Background(lockstep)
        self._answer: Any = None

    @property
    def busy(self) -> bool:
        return self._writing.busy

    async def save(self, write: Callable[[Path], None], path: Path, response: Any) -> Any:
        """The service's `response`, with the path as its message, or else the reason."""
        if self.busy:
            response.message = "the last save has not finished; call again"
            return response

        def job() -> Path:
            write(path)
            return path

        self._answer = Future()
        self._writing.request(job)
        response.success, response.message = await self._answer
        return response

    def poll(self) -> None:
        try:
            if path := self._writing.poll():
                self._answer.set_result((True, str(path)))
        except InputError as error:
            self._answer.set_result((False, str(error)))
