"""What carries a stopped arm: the model's gravity, and the load that the model lacks."""

from collections import deque
from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Setpoint


class Support:
    """The torque that carries the arm's weight, at any pose near the last one reported.

    Args:
        gravity: The URDF's gravity torque, if we have to send it. It carries the last report to
            other poses, which matters once the reports have stopped.
        torque_limit: (joints,) in N m.
    """

    def __init__(self, gravity: Callable[[Array], Array] | None, torque_limit: Array) -> None:
        self.gravity = gravity
        # No arm that can lift itself has a steeper gravity torque, in N m/rad.
        self._steepest = 2 * torque_limit
        self.reported: Array | None = None
        self._pose = np.zeros(len(torque_limit))
        self._beyond_urdf: Array | None = None

    def update(self, torque: Array, pose: Array) -> Array:
        """Take the model's support at `pose`. Return the change in it that no motion explains."""
        before, moved = self.reported, np.abs(pose - self._pose).max()
        self.reported, self._pose, self._beyond_urdf = torque, pose, None
        if before is None:
            return np.zeros(len(torque))
        change, explained = torque - before, self._steepest * moved
        return change - np.minimum(np.maximum(change, -explained), explained)

    def at(self, q: Array) -> Array:
        """(joints,) in N m. There must have been a report."""
        assert self.reported is not None
        if self.gravity is None:
            return self.reported
        if self._beyond_urdf is None:
            self._beyond_urdf = self.reported - self.gravity(self._pose)
        return self._beyond_urdf + self.gravity(q)


class LoadEstimate:
    """The torque (joints,) that feedback adds to the model while tracking, low-pass filtered.

    In free space it is the model's error, which a hold must keep or the arm would sag. In a
    collision it is the contact's force, so earlier values are remembered along the path.
    """

    _FILTER_SECONDS = 0.1
    _SPACING, _REMEMBERED = 0.02, 30  # rad of the reference's path; values
    _SETTLING_SECONDS = 0.5

    def __init__(self, start: Array, reference: Array) -> None:
        self.value = start
        self._earlier = deque([start], maxlen=self._REMEMBERED)
        self._noted_at, self._resting_for = reference, 0.0

    def update(self, command: Array, setpoint: Setpoint, support: Array, dt: float) -> None:
        moving = setpoint.velocity.any()
        added = command - (setpoint.feedforward if moving else support)
        self.value = self.value + min(1.0, dt / self._FILTER_SECONDS) * (added - self.value)
        rested, self._resting_for = self._resting_for, 0.0 if moving else self._resting_for + dt
        has_settled = rested <= self._SETTLING_SECONDS < self._resting_for
        if has_settled or np.abs(setpoint.position - self._noted_at).max() > self._SPACING:
            self._earlier.append(self.value)
            self._noted_at = setpoint.position

    def shift(self, learned: Array) -> None:
        """The model has gained the torque `learned`, so the earlier values lack that much less."""
        for index, value in enumerate(list(self._earlier)):
            self._earlier[index] = value - learned

    def before_contact(self, error: Array) -> Array:
        """The recent value that presses least along `error`, desired minus measured position."""
        return min([self.value, *self._earlier], key=error.dot)
