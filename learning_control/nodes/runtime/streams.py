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
from learning_control.nodes.runtime.joint_values import ABSURD, JointValues, sound
from learning_control.nodes.runtime.topics import Inbox

STALE = SECOND // 10
# A stamp further than this from our clock is another clock's, and gives way to the time of arrival.
_SAME_CLOCK = SECOND // 2
_ROWS = {"position": 0, "velocity": 1, "effort": 2, "acceleration": 2}


class JointSample(NamedTuple):
    time: int
    values: Array  # (fields, joints)


class JointStream:
    """The values of JointState messages, or of JointTrajectory messages of one point.

    A bad message is dropped, counted and reported.

    Args:
        names: The joints, in the order that is wanted.
        fields: The rows of each sample: position, velocity, effort or acceleration.
        optional: Rows after those, which read as zero where a message has none.
        is_measured: They come from a real arm. They are timed by their arrival, since its clock
            may be off, and angles that wrap are made continuous.

    Attributes:
        dropped, fault: How many messages were bad, and what was wrong with the last.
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
        self.topic, self.dropped, self.fault = inbox.topic, 0, ""
        self.history: deque[JointSample] = deque(maxlen=512)
        self._channel, self._queue = inbox.channel, inbox.channel.add_reader(inbox)
        self._names, self._health, self._by_receipt = list(names), health, is_measured
        if is_measured:
            self._channel.unwrap_angles()
        self._fields, self._optional = [*fields, *optional], optional
        self._arrival, self._stamp, self._last_values = 0, 0, np.zeros(0)
        self._layout: tuple[Any, Any] = None, None
        self._pick: Any = None
        self._with_others: dict[str, JointValues] = {}

    @property
    def others(self) -> dict[str, float]:
        """The last position of each joint that the topic has carried and that is not ours."""
        return {
            name: position
            for message in sorted(self._with_others.values(), key=lambda message: message.stamp)
            for name, position in zip(message.names, message.table[0].tolist(), strict=True)
            if name not in self._names and abs(position) < ABSURD
        }

    @property
    def values(self) -> Array:
        """The newest (fields, joints); there must be some."""
        return self.history[-1].values

    def fresh(self, now: int, timeout: int = STALE) -> bool:
        return bool(self.history) and abs(now - self._arrival) <= timeout

    def read(self, now: int, until: float = 0.0) -> list[JointSample]:
        """The new samples, oldest first. With no message, wait `until` a time.monotonic()."""
        queue, samples = self._queue, []
        if not self._channel.direct_queues:
            self._channel.receive(now, 0.0 if queue else until)
        while queue:
            try:
                sample = self._parse(queue.popleft(), now)
            except InputError as error:
                self.dropped, self.fault = self.dropped + 1, f"{self.topic} {error}"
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
        while 0 < moment - history[-1].time < STALE // 20 and until and self.read(now, until):
            pass
        for sample in reversed(history):
            if sample.time <= moment:
                return sample
        return history[0]

    def forget_the_past(self) -> None:
        """Keep only the newest sample."""
        while len(self.history) > 1:
            self.history.popleft()

    def _parse(self, message: JointValues, now: int) -> JointSample | None:
        stamp, names, table, lengths, is_sound, receipt = message
        if (names, lengths) != self._layout:
            self._pick = self._picker(names, lengths)
            self._layout = names, lengths
        if names != self._names:
            self._with_others[names[0]] = message
        if self._pick is None:
            return None  # another part of the robot, such as a gripper
        values = table[self._pick]
        if not is_sound:
            values = self._without_unknown_effort(values)
        before, self._stamp = self._stamp, stamp
        if 0 < stamp <= before and (stamp < before or np.array_equal(values, self._last_values)):
            raise InputError("has stamps that go backward or do not advance")
        self._last_values = values
        if self._by_receipt:
            # The receipt is not on our clock under use_sim_time, nor is there one within a process.
            stamp = receipt
        return JointSample(stamp if abs(stamp - now) < _SAME_CLOCK else now, values)

    def _picker(self, names: list[str], lengths: tuple[int, ...] | None) -> Any:
        """The index that takes our rows and joints from a message's table; None if it has none."""
        if lengths is None:
            raise InputError("must have one point; send whole trajectories to joint_trajectory")
        missing = [name for name in self._names if name not in names]
        if names and missing == self._names:
            return None
        if missing:
            raise InputError(f"lacks {', '.join(missing)}")
        rows = [_ROWS[field] for field in self._fields]
        for field, count in zip(self._fields, (lengths[row] for row in rows), strict=True):
            may_lack = field in self._optional and (count == 0 or field == "effort")
            if count != len(names) and not may_lack:
                raise InputError(f"has {count} values of {field} for {len(names)} joints")
        columns = [names.index(name) for name in self._names]
        if rows == [*range(rows[0], rows[-1] + 1)] and columns == [*range(len(columns))]:
            return slice(rows[0], rows[-1] + 1), slice(len(columns))  # a view, which is quicker
        return np.ix_(rows, columns)

    def _without_unknown_effort(self, values: Array) -> Array:
        """Drivers fill an effort that they do not measure with NaN."""
        if "effort" in self._optional:
            values, row = values.copy(), self._fields.index("effort")
            values[row] = values[row] if sound(values[row]) else 0.0
        if not sound(values):
            raise InputError("holds a value that is not finite, or absurdly large")
        return values


def reference_stream(inbox: Inbox, names: Sequence[str], health: Health) -> JointStream:
    """(q, qd, qdd) from JointTrajectory messages of one point. A rate left out is zero."""
    return JointStream(inbox, names, ["position"], health, optional=["velocity", "acceleration"])
