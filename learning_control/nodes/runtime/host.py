"""What the nodes of one process share."""

import time
from collections import defaultdict
from typing import Any

from learning_control.nodes.runtime.channels import Channel

SECOND = 1_000_000_000  # ns, the unit of ROS's time


class Host:
    """The context, the topics and the clock of one loop.

    Args:
        context: rclpy's; by default the global one.
        lockstep: Whether time passes only as the loop is told, however long each tick takes.

    Attributes:
        channels: For each topic, the ends of it that are in this process.
        now: The time in ns that the loop was last told.
        has_tasks: A node sets it when a coroutine of its own can go on, such as an action's.
        plugins: The user's files that have been loaded, by name, so that each runs only once.
    """

    def __init__(self, context: Any = None, lockstep: bool = False) -> None:
        self.context = context
        self.lockstep = lockstep
        self.now = 0
        self.channels: defaultdict[str, Channel] = defaultdict(lambda: Channel(lockstep))
        self.has_tasks = False
        self.plugins: dict[str, Any] = {}
        self._elapsed = 0  # the ns by which `now` has gone forward in all

    def survey_topics(self) -> None:
        """Find out which topics other processes publish or subscribe to."""
        for channel in self.channels.values():
            channel.survey()

    def set_time(self, now: int) -> None:
        """The loop's clock now reads `now` in ns."""
        if self.now:
            self._elapsed += max(0, now - self.now)
        self.now = now

    def steady_time(self) -> float:
        """Seconds on a clock that never jumps or pauses, for timeouts."""
        return self._elapsed / SECOND if self.lockstep else time.monotonic()
