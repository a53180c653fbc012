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

_PROGRAM = f"from {__name__} import main; main()"


class Worker:
    """The process of the learner called `name`. Call `fit` first, and `close` in the end.

    Attributes:
        query_seconds: How long one prediction takes, once it is fitted.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.query_seconds = 0.0
        our_end, its_end = socket.socketpair()
        with its_end:
            self._process = subprocess.Popen(
                ["nice", sys.executable, "-c", _PROGRAM, str(its_end.fileno())],
                stdin=subprocess.PIPE,  # see _exit_with_parent
                pass_fds=[its_end.fileno()],
                start_new_session=True,  # so that Ctrl-C reaches only the node, which then ends it
            )
        self._connection = Connection(our_end.detach())
        self._asked_at: float | None = None

    def fit(self, source: str, rows: Rows) -> bytes | None:
        """Fit the learner, and wait for that.

        Args:
            source: The file or module of plug-ins that has its class.
            rows: What it learns from.

        Returns:
            The `Learner` as a pickle, or None if it cannot be pickled.

        Raises:
            PluginError: The learner failed, or ended its process.
        """
        self._connection.send((source, self.name, rows))
        self.query_seconds, pickled = self._receive()
        return bytes(pickled) if pickled else None

    def query(self, state: Array, wait: bool = False) -> tuple[Array, Array] | None:
        """Ask for a prediction, unless the last is still under way.

        Args:
            state: (3 joints,) of q, qd and qdd.
            wait: Whether to wait for the answer.

        Returns:
            The torque in N m and its variance, each (joints,), if an answer has come. Without
            `wait`, it belongs to an earlier state.

        Raises:
            PluginError: The learner failed, hung or ended its process.
        """
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            try:
                self._connection.send(state)
            except OSError:
                raise PluginError(f"{self.name} ended its process") from None
        if self._connection.poll(HANG_SECONDS if wait else 0.0):
            self._asked_at = None
            torque, variance = self._receive()
            return torque, variance
        if time.monotonic() - self._asked_at >= HANG_SECONDS:
            raise PluginHangError(f"{self.name} hung for {HANG_SECONDS:g} s")
        return None

    def close(self) -> None:
        """End the process, whatever it is doing."""
        self._process.kill()
        self._process.communicate()

    def _receive(self) -> Any:
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise PluginError(f"{self.name} ended its process") from None
        if isinstance(answer, str):  # the message of an error
            raise PluginError(answer)
        return answer


def main() -> None:
    """The learner's process. Its one argument is the file descriptor of its connection."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with Connection(int(sys.argv[1])) as parent:
        try:
            _fit_and_answer(parent)
        except InputError as error:
            parent.send(str(error))
        except (EOFError, OSError):
            pass  # the parent has gone


def _fit_and_answer(connection: Connection) -> None:
    source, name, rows = connection.recv()
    learner = Learner(name, Plugins.load(source).learners[name], rows)
    seconds = learner.query_seconds(rows.states)
    try:
        pickled = pickle.dumps(learner)
    except Exception:  # each kind of object refuses in its own way
        pickled = None
    connection.send((seconds, pickled))
    while True:
        torque, variance = learner.predict(connection.recv()[None])
        connection.send((torque[0], variance[0]))


def _exit_with_parent() -> None:
    # Nothing is ever written to this pipe. The read returns when the parent ends, even by a kill.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
