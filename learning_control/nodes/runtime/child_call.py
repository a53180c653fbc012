"""Calling a function in a process of its own. In a thread, it would keep the loop waiting."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from learning_control.errors import InputError
from learning_control.nodes.runtime.processes import end_with_parent

Result = TypeVar("Result")
_NICENESS = 10


def call_in_child(job: Callable[[], Result]) -> Result:
    """The result of `job`, or its InputError. Both must be picklable. This waits for the child."""
    command = [sys.executable, "-m", __name__]
    done = subprocess.run(command, input=pickle.dumps(job), capture_output=True, check=False)
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(last_words or "the work was cut short")
    return pickle.loads(done.stdout)


def _serve() -> None:
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.nice(_NICENESS)
    # A library that prints must not spoil the answer.
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        try:
            pickle.dump(pickle.load(sys.stdin.buffer)(), answer)
        except InputError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    _serve()
