"""Joint values from a topic: matched by name, checked, and kept by time."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.joint_values import MAX_VALUE, JointValues, is_plausible
from learning_control.nodes.runtime.topics import Inbox

STALE = SECOND // 10  # the age from which a stream is no longer live: five periods of the slowest
# A stamp further than this from our clock is another clock's, and gives way to the time of arrival.
_SAME_CLOCK = SECOND // 2
# A stream is awaited only if it lags by less than this. One that lags more is not in step with us.
_AWAITED_LAG = SECOND // 200
_HISTORY = 512  # samples: half a second at 1 kHz, which is more than any look-ahead and delay
_ROWS = {"position": 0, "velocity": 1, "effort": 2, "acceleration": 2}  # in a JointValues table


class JointSample(NamedTuple):
    """One message of a stream.

    Attributes:
        time: In ns: its stamp, or for a real arm's state its arrival.
        values: (fields, joints).
    """

    time: int
    values: Array


class JointStream:
    """The values of JointState messages, or of JointTrajectory messages of one point.

    A bad message is dropped, counted and reported. Each `now` below is the tick's time in ns, and
    each `until` is a time.monotonic() up to which a message may be awaited, or 0 for no waiting.

    Args:
        inbox: An open `Input`.
        names: The joints, in the order that is wanted.
        fields: The rows of each sample: position, velocity, effort or acceleration.
        health: Where bad messages are reported.
        optional: Rows after those, which read as zero where a message has none.
        is_measured: Whether they come from a real arm. They are then timed by their arrival, since
            its clock may be off, and angles that wrap are made continuous.

    Attributes:
        topic: Its full name.
        history: The last samples, oldest first.
        dropped: How many messages were bad.
        fault: What was wrong with the last of those.
    """

    def __init__(
        self,
        inbox: Inbox,
        names: Sequence[str],
        fields: Sequence[str],
        health: Health,
        optional: Sequence[str] = (),
        is_measured: bool = False,
    ) -> None:
        self.topic = inbox.topic
        self.history: deque[JointSample] = deque(maxlen=_HISTORY)
        self.dropped = 0
        self.fault = ""
        self._names = list(names)
        self._fields = [*fields, *optional]
        self._optional = optional
        self._health = health
        self._is_measured = is_measured
        self._channel = inbox.channel
        self._queue = inbox.channel.add_reader(inbox)
        if is_measured:
            self._channel.unwrap_angles()

        # Of the last message.
        self._arrival = 0
        self._stamp = 0
        self._last_values = np.zeros(0)
        self._layout: tuple[Any, Any] = None, None  # its names and lengths
        self._index: Any = None  # takes our values from a table of that layout
        # The last message of each publisher that has other joints, by the first of its names.
        self._with_others: dict[str, JointValues] = {}

    @property
    def others(self) -> dict[str, float]:
        """The last position of each joint that the topic has carried and that is not ours."""
        return {
            name: position
            for message in sorted(self._with_others.values(), key=lambda message: message.stamp)
            for name, position in zip(message.names, message.table[0].tolist(), strict=True)
            if name not in self._names and abs(position) < MAX_VALUE
        }

    @property
    def values(self) -> Array:
        """The newest (fields, joints); there must be some."""
        return self.history[-1].values

    def fresh(self, now: int, timeout: int = STALE) -> bool:
        """Whether a good message was read in the last `timeout` ns."""
        return bool(self.history) and abs(now - self._arrival) <= timeout

    def read(self, now: int, until: float = 0.0) -> list[JointSample]:
        """The new samples, oldest first. If there is no message, one is awaited `until` then."""
        queue = self._queue
        samples = []
        if not self._channel.direct_queues:
            self._channel.receive(now, 0.0 if queue else until)
        while queue:
            try:
                sample = self._parse(queue.popleft(), now)
            except InputError as error:
                self.dropped += 1
                self.fault = f"{self.topic} {error}"
                self._health.warn(self.topic, self.fault)
                continue
            if sample:
                samples.append(sample)
                self.history.append(sample)
                self._arrival = now
        return samples

    def read_newest(self, now: int) -> JointSample | None:
        """The last of the new samples, for a reader that has no use for the others."""
        if not self._channel.direct_queues:
            self._channel.receive(now)
        # A message of other joints, as from a gripper, makes none of ours out of date.
        while len(self._queue) > 1 and self._queue[0].names == self._queue[-1].names:
            self._queue.popleft()
        samples = self.read(now) if self._queue else None
        return samples[-1] if samples else None

    def catch_up(self, now: int, until: float) -> list[JointSample]:
        """The new samples. With none, a live stream that is behind `now` is awaited `until` then.

        Call it until it gives none, and a process that has fallen behind is answered as fast as it
        can catch up.
        """
        samples = self.read(now)
        if samples or self._channel.direct_queues:  # whose writer cannot run while we wait
            return samples
        is_behind = self.fresh(now) and self.history[-1].time < now
        return self.read(now, until) if is_behind and time.monotonic() < until else samples

    def at(self, moment: int, now: int, until: float = 0.0) -> JointSample | None:
        """The last sample not after `moment`, for which a live stream is awaited; None if stale."""
        self.read(now)
        if not self.fresh(now):
            return None
        history = self.history
        while until and 0 < moment - history[-1].time < _AWAITED_LAG:
            if not self.read(now, until):
                break
        for sample in reversed(history):
            if sample.time <= moment:
                return sample
        return history[0]

    def keep_only_newest(self) -> None:
        """Drop the rest of the history."""
        while len(self.history) > 1:
            self.history.popleft()

    def _parse(self, message: JointValues, now: int) -> JointSample | None:
        """Our sample in a message, or None if it has none of our joints. Raises InputError."""
        stamp, names, table, lengths, is_valid, receipt = message
        if (names, lengths) != self._layout:
            self._index = self._table_index(names, lengths)
            self._layout = names, lengths
        if names != self._names:
            self._with_others[names[0]] = message
        if self._index is None:
            return None  # another part of the robot, such as a gripper
        values = table[self._index]
        if not is_valid:
            values = self._without_unknown_effort(values)
        before = self._stamp
        self._stamp = stamp
        # A coarse /clock gives several states one stamp, which is wrong only for equal ones.
        if 0 < stamp <= before and (stamp < before or np.array_equal(values, self._last_values)):
            raise InputError("has stamps that go backward or do not advance")
        self._last_values = values
        if self._is_measured:
            # The receipt is not on our clock under use_sim_time, nor is there one within a process.
            stamp = receipt
        return JointSample(stamp if abs(stamp - now) < _SAME_CLOCK else now, values)

    def _table_index(self, names: list[str], lengths: tuple[int, ...] | None) -> Any:
        """The index that takes our rows and joints from a message's table; None if it has none."""
        if lengths is None:
            raise InputError("must have one point; send whole trajectories to joint_trajectory")
        missing = [name for name in self._names if name not in names]
        if names and missing == self._names:
            return None
        if missing:
            raise InputError(f"lacks {', '.join(missing)}")
        rows = [_ROWS[field] for field in self._fields]
        for field in self._fields:
            count = lengths[_ROWS[field]]
            may_lack = field in self._optional and (count == 0 or field == "effort")
            if count != len(names) and not may_lack:
                raise InputError(f"has {count} values of {field} for {len(names)} joints")
        columns = [names.index(name) for name in self._names]
        are_rows_adjacent = rows == list(range(rows[0], rows[-1] + 1))
        if are_rows_adjacent and columns == list(range(len(columns))):
            return slice(rows[0], rows[-1] + 1), slice(len(columns))  # a view, which is quicker
        return np.ix_(rows, columns)

    def _without_unknown_effort(self, values: Array) -> Array:
        """Drivers fill an effort that they do not measure with NaN."""
        if "effort" in self._optional:
            row = self._fields.index("effort")
            if not is_plausible(values[row]):
                values = values.copy()  # other readers share the table
                values[row] = 0.0
        if not is_plausible(values):
            raise InputError("holds a value that is not finite, or absurdly large")
        return values


def reference_stream(inbox: Inbox, names: Sequence[str], health: Health) -> JointStream:
    """A stream of q, qd and qdd, from JointTrajectories of one point. A missing rate is zero."""
    return JointStream(inbox, names, ["position"], health, optional=["velocity", "acceleration"])
