"""Joint values from a topic: matched by name, checked, and kept by time."""

import time
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.messages import SECOND, nanoseconds
from learning_control.nodes.runtime.topics import Inbox

STALE = SECOND // 10
# A stamp further than this from our clock is another clock's, and gives way to the time of arrival.
_SAME_CLOCK = SECOND // 2
_ABSURD = 1e9


class Sample(NamedTuple):
    time: int
    values: Array  # (fields, joints)


class JointStream:
    """The `fields` of JointState messages. A bad message is dropped, counted and reported."""

    def __init__(
        self, inbox: Inbox, names: Sequence[str], fields: Sequence[str], health: Health
    ) -> None:
        self.topic, self.dropped, self.fault = inbox.topic, 0, ""
        self.history: deque[Sample] = deque(maxlen=512)
        self._inbox, self._names, self._fields, self._health = inbox, list(names), fields, health
        self._arrival, self._stamp = 0, 0
        self._flat = array("d")

    @property
    def values(self) -> Array:
        """The newest (fields, joints); there must be some."""
        return self.history[-1].values

    def fresh(self, now: int, timeout: int = STALE) -> bool:
        return bool(self.history) and abs(now - self._arrival) <= timeout

    def read(self, now: int, until: float = 0.0) -> list[Sample]:
        """The new samples, oldest first. With no message, wait `until` a time.monotonic()."""
        samples = []
        for message, receipt in self._take(until):
            try:
                sample = self._parse(message, receipt, now)
            except InputError as error:
                self.dropped, self.fault = self.dropped + 1, f"{self.topic} {error}"
                self._health.warn(self.topic, self.fault)
                continue
            if sample:
                samples.append(sample)
                self._arrival = now
        self.history.extend(samples)
        return samples

    def follow(self, now: int, until: float) -> Iterator[list[Sample]]:
        """New samples as they come, until a live stream has reached `now` or time is up.

        So a process that has fallen behind is answered as fast as it can catch up.
        """
        if samples := self.read(now):
            yield samples
        while self.fresh(now) and self.history[-1].time < now and time.monotonic() < until:
            if samples := self.read(now, until):
                yield samples

    def at(self, moment: int, now: int, until: float = 0.0) -> Sample | None:
        """The last sample not after `moment`, for which a live stream is awaited; None if stale."""
        self.read(now)
        history = self.history
        while history and 0 < moment - history[-1].time < STALE // 20 and self.read(now, until):
            pass
        if not self.fresh(now):
            return None
        for sample in reversed(history):
            if sample.time <= moment:
                return sample
        return history[0]

    def _take(self, until: float) -> Iterable[tuple[Any, int | None]]:
        """New messages, each with the time that takes the place of its stamp, if any."""
        return zip(self._inbox.take(until), repeat(None))

    def _columns(self, message: Any) -> tuple[list[str], list[Any]]:
        return message.name, [getattr(message, field) for field in self._fields]

    def _parse(self, message: Any, receipt: int | None, now: int) -> Sample | None:
        names, columns = self._columns(message)
        order = None if names == self._names else self._order(names)
        if order == []:
            return None  # another part of the robot, such as a gripper
        flat = array("d")
        for field, column in zip(self._fields, columns, strict=True):
            if len(column) != len(names):
                raise InputError(f"has {len(column)} values of {field} for {len(names)} joints")
            flat.extend(column if order is None else [column[index] for index in order])
        if not sum(map(abs, flat)) < _ABSURD:
            raise InputError("holds a value that is not finite, or absurdly large")
        stamp, before = nanoseconds(message.header.stamp), self._stamp
        repeated = stamp == before and flat == self._flat
        self._stamp, self._flat = stamp, flat
        if stamp and (stamp < before or repeated):
            raise InputError("has stamps that go backward or do not advance")
        if receipt and abs(receipt - now) < _SAME_CLOCK:  # it is not, under use_sim_time
            stamp = receipt
        moment = stamp if abs(stamp - now) < _SAME_CLOCK else now
        return Sample(moment, np.frombuffer(flat).reshape(len(columns), -1))

    def _order(self, names: list[str]) -> list[int]:
        missing = [name for name in self._names if name not in names]
        if names and len(missing) == len(self._names):
            return []
        if missing:
            raise InputError(f"lacks {', '.join(missing)}")
        return [names.index(name) for name in self._names]


class DriverStream(JointStream):
    """A real arm's states, timed by their receipt: its clock may be off by any amount."""

    def _take(self, until: float) -> Iterable[tuple[Any, int | None]]:
        return self._inbox.take_with_receipt()


class ReferenceStream(JointStream):
    """(q, qd, qdd) from JointTrajectory messages of one point. A rate left out is zero."""

    def __init__(self, inbox: Inbox, names: Sequence[str], health: Health) -> None:
        super().__init__(inbox, names, ("positions", "velocities", "accelerations"), health)

    def _columns(self, message: Any) -> tuple[list[str], list[Any]]:
        if len(message.points) != 1:
            raise InputError("must have one point; send whole trajectories to joint_trajectory")
        point, names = message.points[0], message.joint_names
        zeros = [0.0] * len(names)
        return names, [point.positions, point.velocities or zeros, point.accelerations or zeros]
