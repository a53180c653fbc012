"""Joint values from a topic: matched by name, checked, and kept by time."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.runtime.channels import JointValues
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.topics import Inbox

STALE = SECOND // 10
# A stamp further than this from our clock is another clock's, and gives way to the time of arrival.
_SAME_CLOCK = SECOND // 2
_ABSURD = 1e9
_COLUMNS = {"position": 0, "velocity": 1, "effort": 2, "acceleration": 2}


class Sample(NamedTuple):
    time: int
    values: Array  # (fields, joints)


class JointStream:
    """The values of JointState messages, or of JointTrajectory messages of one point.

    A bad message is dropped, counted and reported.

    Args:
        names: The joints, in the order that is wanted.
        fields: The rows of each sample: position, velocity, effort or acceleration.
        optional: Rows after those, which read as zero where a message has none.
        by_receipt: Time the samples by their arrival, since the sender's clock may be off.

    Attributes:
        others: The last position of each other joint that the topic has carried.
        dropped, fault: How many messages were bad, and what was wrong with the last.
    """

    def __init__(
        self,
        inbox: Inbox,
        names: Sequence[str],
        fields: Sequence[str],
        health: Health,
        optional: Sequence[str] = (),
        by_receipt: bool = False,
    ) -> None:
        self.topic, self.dropped, self.fault = inbox.topic, 0, ""
        self.history: deque[Sample] = deque(maxlen=512)
        self.others: dict[str, float] = {}
        self._channel, self._queue = inbox.channel, inbox.channel.add_reader(inbox)
        self._names, self._health, self._by_receipt = list(names), health, by_receipt
        self._rows = [(field, _COLUMNS[field], field in optional) for field in (*fields, *optional)]
        self._shape, self._zeros = (len(self._rows), len(names)), [0.0] * len(names)
        self._arrival, self._stamp = 0, 0
        self._flat: list[float] = []
        self._layouts: dict[tuple[str, ...], tuple[list[int], list[int]]] = {}

    @property
    def values(self) -> Array:
        """The newest (fields, joints); there must be some."""
        return self.history[-1].values

    def fresh(self, now: int, timeout: int = STALE) -> bool:
        return bool(self.history) and abs(now - self._arrival) <= timeout

    def read(self, now: int, until: float = 0.0) -> list[Sample]:
        """The new samples, oldest first. With no message, wait `until` a time.monotonic()."""
        queue, samples = self._queue, []
        self._channel.receive(0.0 if queue else until)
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

    def read_newest(self, now: int) -> Sample | None:
        """The last of the new samples, for a reader that has no use for the others."""
        self._channel.receive()
        while len(self._queue) > 1 and self._queue[0].names == self._queue[-1].names:
            self._queue.popleft()
        samples = self.read(now) if self._queue else None
        return samples[-1] if samples else None

    def follow(self, now: int, until: float) -> Iterator[list[Sample]]:
        """New samples as they come, until a live stream has reached `now` or time is up.

        So a process that has fallen behind is answered as fast as it can catch up.
        """
        if samples := self.read(now):
            yield samples
        while self._is_awaited(now, now) and time.monotonic() < until:
            if samples := self.read(now, until):
                yield samples

    def at(self, moment: int, now: int, until: float = 0.0) -> Sample | None:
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

    def _is_awaited(self, moment: int, now: int) -> bool:
        is_behind = self.fresh(now) and self.history[-1].time < moment
        return is_behind and not self._channel.direct_queues  # whose writer cannot run meanwhile

    def _parse(self, message: JointValues, now: int) -> Sample | None:
        stamp, names, columns, receipt = message
        if columns is None:
            raise InputError("must have one point; send whole trajectories to joint_trajectory")
        order = None if names == self._names else self._order(names, columns[0])
        if order == []:
            return None  # another part of the robot, such as a gripper
        flat: list[float] = []
        for field, index, is_optional in self._rows:
            column = columns[index]
            if len(column) == len(names):
                row = column if order is None else [column[i] for i in order]
                # Drivers fill an effort that they do not measure with NaN.
                is_unknown = is_optional and field == "effort" and math.isnan(sum(row))
                flat.extend(self._zeros if is_unknown else row)
            elif is_optional and (not column or field == "effort"):
                flat.extend(self._zeros)
            else:
                raise InputError(f"has {len(column)} values of {field} for {len(names)} joints")
        if not sum(map(abs, flat)) < _ABSURD:
            raise InputError("holds a value that is not finite, or absurdly large")
        before, repeated = self._stamp, stamp == self._stamp and flat == self._flat
        self._stamp, self._flat = stamp, flat
        if stamp and (stamp < before or repeated):
            raise InputError("has stamps that go backward or do not advance")
        if self._by_receipt:
            # The receipt is not on our clock under use_sim_time, nor is there one within a process.
            stamp = receipt if abs(receipt - now) < _SAME_CLOCK else now
        moment = stamp if abs(stamp - now) < _SAME_CLOCK else now
        return Sample(moment, np.array(flat).reshape(self._shape))

    def _order(self, names: list[str], positions: Sequence[float]) -> list[int]:
        """Where our joints are among `names`. The other joints' `positions` are noted."""
        if (layout := self._layouts.get(key := tuple(names))) is None:
            missing = [name for name in self._names if name not in names]
            if missing and not (names and missing == self._names):
                raise InputError(f"lacks {', '.join(missing)}")
            ours = [] if missing else [names.index(name) for name in self._names]
            layout = ours, [index for index, name in enumerate(names) if name not in self._names]
            if len(self._layouts) < 100:  # a sender that shuffles its joints must not fill memory
                self._layouts[key] = layout
        if len(positions) == len(names):
            for index in layout[1]:
                if abs(positions[index]) < _ABSURD:
                    self.others[names[index]] = positions[index]
        return layout[0]


def reference_stream(inbox: Inbox, names: Sequence[str], health: Health) -> JointStream:
    """(q, qd, qdd) from JointTrajectory messages of one point. A rate left out is zero."""
    return JointStream(inbox, names, ["position"], health, optional=["velocity", "acceleration"])
