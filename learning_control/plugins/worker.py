"""A learner in a process of its own, where it is fitted and, if it is slow, also queried.

A thread would hold the interpreter's lock for many ticks, and could not be ended if it hung.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.errors import InputError
from learning_control.plugins.catalogue import Plugins
from learning_control.plugins.guard import HANG_SECONDS, PluginError, PluginHangError
from learning_control.plugins.learners import Learner


class Worker:
    """Starts the process. Call `fit` next, and `close` in the end.

    Attributes:
        query_seconds: What one prediction takes, once it is fitted.
    """

    def __init__(self, name: str) -> None:
        self.name, self.query_seconds = name, 0.0
        ours, theirs = socket.socketpair()
        with theirs:
            command = ["nice", sys.executable, "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], start_new_session=True
            )
        self._connection = Connection(ours.detach())
        self._asked_at: float | None = None

    def fit(self, source: str, rows: Rows) -> bytes | None:
        """Fit the class of this name in the plug-ins `source`. This takes a while.

        Returns:
            The `Learner` as a pickle, unless it cannot be pickled.
        """
        self._connection.send((source, self.name, rows))
        self.query_seconds, learner = self._answer()
        return bytes(learner) if learner else None

    def query(self, state: Array, wait: bool = False) -> tuple[Array, Array] | None:
        """Ask for `state` (3 joints,) unless it is still busy. Return an answer if one has come."""
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            try:
                self._connection.send(state)
            except OSError:
                raise PluginError(f"{self.name} ended its process") from None
        if self._connection.poll(HANG_SECONDS if wait else 0.0):
            self._asked_at = None
            torque, variance = self._answer()
            return torque, variance
        if time.monotonic() - self._asked_at >= HANG_SECONDS:
            raise PluginHangError(f"{self.name} hung for {HANG_SECONDS:g} s")
        return None

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _answer(self) -> Any:
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise PluginError(f"{self.name} ended its process") from None
        if isinstance(answer, str):
            raise PluginError(answer)
        return answer


def _serve(connection: Connection) -> None:
    source, name, rows = connection.recv()
    learner = Learner(name, Plugins.load(source).learners[name], rows)
    seconds = learner.query_seconds(rows.states)
    try:
        pickled = pickle.dumps(learner)
    except (pickle.PicklingError, AttributeError, TypeError):
        pickled = None
    connection.send((seconds, pickled))
    while True:
        torque, variance = learner.predict(connection.recv()[None])
        connection.send((torque[0], variance[0]))


def _end_with_parent() -> None:
    os.read(0, 1)  # which returns once the parent's end is closed, however that came about
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with Connection(int(sys.argv[1])) as parent:
        try:
            _serve(parent)
        except InputError as error:
            parent.send(str(error))
        except (EOFError, OSError):
            pass  # the parent has gone
