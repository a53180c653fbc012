"""What the nodes of one process share."""

import time
from collections import defaultdict
from typing import Any

from learning_control.nodes.runtime.channels import Channel

SECOND = 1_000_000_000


class Host:
    """The context, the topics and the clock of one loop.

    Args:
        context: rclpy's; by default the global one.
        lockstep: Whether time passes only as the loop is told, however long each tick takes.

    Attributes:
        channels: For each topic, the ends of it that are in this process.
        now: The time in ns that the loop was last told.
        has_tasks: A node sets it when a coroutine of its own can go on, such as an action's.
    """

    def __init__(self, context: Any = None, lockstep: bool = False) -> None:
        self.context, self.lockstep, self.now = context, lockstep, 0
        self.channels: defaultdict[str, Channel] = defaultdict(Channel)
        self.has_tasks = False
        self._stepped = 0

    def survey_topics(self) -> None:
        """Find out which topics other processes publish or subscribe to."""
        for channel in self.channels.values():
            channel.survey()

    def set_time(self, now: int) -> None:
        if self.now:
            self._stepped += max(0, now - self.now)
        self.now = now

    def steady_time(self) -> float:
        """Seconds on a clock that never jumps or pauses, for timeouts."""
        return self._stepped / SECOND if self.lockstep else time.monotonic()
