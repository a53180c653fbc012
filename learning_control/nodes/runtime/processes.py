"""Starting and ending a demo's processes, where ROS 2's launch is not installed."""

import atexit
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

BAD_INPUT = 2
ROS_WHEELS = "ros-rclpy[fastrtps] ros-common-interfaces"
CONTAINER = (sys.executable, "-m", "learning_control.nodes.runtime.container")
_PR_SET_PDEATHSIG = 1
_GRACE_SECONDS = 5.0


class StopSignals:
    """Notes Ctrl-C, SIGTERM and a closed terminal, so that the program can end in good order."""

    def __init__(self) -> None:
        self.received = self._interrupting = False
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
        first, self.received = not self.received, True
        if first and self._interrupting:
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
    """Run commands until all `nodes` end, one refuses its input, or Ctrl-C; return an exit status.

    The `extras`, such as the page, end with them. None outlives this process.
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
    statuses: list[int | None] = [None]
    while not stop.received and None in statuses and BAD_INPUT not in statuses:
        time.sleep(0.05)
        statuses = [child.poll() for child in children[: len(nodes)]]
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
    return BAD_INPUT if BAD_INPUT in statuses else int(any(statuses))
