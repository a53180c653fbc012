"""Starting and ending processes: those of a demo, without ROS 2's launch, and a node's helpers."""

import atexit
import ctypes
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from learning_control.errors import InputError

BAD_INPUT = 2  # the exit status of a process that refuses its input
ROS_WHEELS = "ros-rclpy[fastrtps] ros-common-interfaces"
CONTAINER = (sys.executable, "-m", "learning_control.nodes.runtime.container")

_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 5.0  # for a process to end by itself: longer than an arm's nodes wind down
_CHILD_NICENESS = 10  # so that a child's work gives way to the loop

Result = TypeVar("Result")


class StopSignals:
    """Notes Ctrl-C, SIGTERM and a closed terminal, so that the program can end in good order.

    Attributes:
        received: Whether one of them has come.
    """

    def __init__(self) -> None:
        self.received = False
        self._interrupting = False
        self._handle_with(self._note)
        # Python restores the default handlers as it exits, where a second Ctrl-C would kill it.
        atexit.register(self._handle_with, signal.SIG_IGN)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Within this block, a signal raises KeyboardInterrupt."""
        self._interrupting = True
        try:
            if self.received:
                raise KeyboardInterrupt
            yield
        finally:
            self._interrupting = False

    def _handle_with(self, handler: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, handler)

    def _note(self, number: int, frame: object) -> None:
        is_first = not self.received
        self.received = True
        if is_first and self._interrupting:
            raise KeyboardInterrupt


def discovery_environment(network: bool) -> dict[str, str]:
    """The variable that keeps DDS on this host unless asked otherwise.

    Sourcing ROS 2 sets it to SUBNET, so its presence does not show that the user asked.
    """
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET" if network else "LOCALHOST"}


def end_with_parent() -> None:
    """Have Linux send this process SIGTERM when its parent dies, however that happens."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def supervise(
    nodes: Sequence[Sequence[str]], extras: Sequence[Sequence[str]], variables: Mapping[str, str]
) -> int:
    """Run processes until all the nodes end, one refuses its input, or Ctrl-C comes.

    None of them outlives this process.

    Args:
        nodes: The command line of each container.
        extras: Those of programs that end with the nodes, such as the page.
        variables: Added to the environment of each.

    Returns:
        The exit status: 2 for bad input, 1 if a node has failed in another way, and otherwise 0.
    """
    stop = StopSignals()
    children = [
        subprocess.Popen(
            command,
            env={**os.environ, **variables},
            stdout=sys.stdout,
            start_new_session=True,  # Ctrl-C reaches them through us, so never in mid-import
            preexec_fn=end_with_parent,
        )
        for command in (*nodes, *extras)
    ]
    statuses: list[int | None] = [None]  # that of each node; None while it runs
    while not stop.received and None in statuses and BAD_INPUT not in statuses:
        time.sleep(_POLL_SECONDS)
        statuses = [child.poll() for child in children[: len(nodes)]]
    _end(children)
    if BAD_INPUT in statuses:
        return BAD_INPUT
    return 1 if any(statuses) else 0


def _end(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def call_in_child(job: Callable[[], Result]) -> Result:
    """Call a function in a process of its own, and wait for it.

    In a thread, long work would hold the interpreter's lock and so keep the loop waiting.

    Args:
        job: It and its result must be picklable.

    Raises:
        InputError: The job's own, or one with the last line of any other failure.
    """
    command = [sys.executable, "-c", f"from {__name__} import answer_parent; answer_parent()"]
    done = subprocess.run(command, input=pickle.dumps(job), capture_output=True, check=False)
    if done.returncode:
        raise InputError(
            last_line(done.stderr.decode(errors="replace")) or "the work was cut short"
        )
    return pickle.loads(done.stdout)


def answer_parent() -> None:
    """The child's side of `call_in_child`: read a job from stdin, and write back its result."""
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.nice(_CHILD_NICENESS)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's prints must not spoil it
        job = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(job(), answer)
        except InputError as error:
            sys.exit(str(error))


def last_line(stderr: str) -> str:
    """The line in which a process that has failed says why."""
    return stderr.strip().rpartition("\n")[2]
