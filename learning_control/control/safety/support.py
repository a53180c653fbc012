"""What carries a stopped arm: the model's gravity, and the load that the model lacks."""

from collections import deque
from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.laws import Setpoint

# No arm that can lift itself has a gravity torque steeper than this many torque limits per rad.
_STEEPEST_GRAVITY = 2
# But many URDFs give limits that are far too high. A weight's torque is a sine of the angles, so
# unless it is within 0.1 rad of balance, its slope is also under this many times its size.
_STEEPEST_FOR_ITS_SIZE = 10

_LOAD_FILTER_SECONDS = 0.1  # well above a velocity's noise, and below the time of a motion
# The load is remembered at this spacing along the reference's path, for 0.6 rad in all: further
# than any tracking error lets the reference run on after a contact.
_MEMORY_SPACING = 0.02  # rad
_MEMORY_LENGTH = 30
_SETTLING_SECONDS = 0.5  # at rest, after which the load is remembered too


class Support:
    """The torque that carries the arm's weight, at any pose near the last one reported.

    Args:
        gravity: The URDF's gravity torque, if we have to send it. It carries the last report to
            other poses, which matters once the reports have stopped.
        torque_limit: (joints,) in N m.

    Attributes:
        reported: The model's last support, (joints,) in N m; None before the first.
    """

    def __init__(self, gravity: Callable[[Array], Array] | None, torque_limit: Array) -> None:
        self.gravity = gravity
        self.reported: Array | None = None
        self._steepest = _STEEPEST_GRAVITY * torque_limit
        self._pose = np.zeros(len(torque_limit))
        self._beyond_urdf = np.zeros(len(torque_limit))

    def update(self, torque: Array, pose: Array) -> Array:
        """Take the model's support `torque` at `pose`.

        Returns:
            The change in it, (joints,) in N m, that no motion explains: that of the model itself.
        """
        beyond_urdf = torque if self.gravity is None else torque - self.gravity(pose)
        change = np.zeros(len(torque)) if self.reported is None else beyond_urdf - self._beyond_urdf
        size = max(np.abs(beyond_urdf).max(), np.abs(self._beyond_urdf).max())
        steepest = np.minimum(self._steepest, _STEEPEST_FOR_ITS_SIZE * size)
        explained = steepest * np.abs(pose - self._pose).max()
        self.reported = torque
        self._pose = pose
        self._beyond_urdf = beyond_urdf
        return change - clip(change, -explained, explained)

    def at(self, q: Array) -> Array:
        """The support (joints,) in N m at the pose `q`. There must have been a report."""
        assert self.reported is not None
        if self.gravity is None:
            return self.reported
        return self._beyond_urdf + self.gravity(q)


class LoadEstimate:
    """The torque that feedback adds to the model while tracking, low-pass filtered.

    In free space it is the model's error, which a hold must keep or the arm would sag. In a
    collision it is the contact's force, so earlier values are remembered along the path.

    Args:
        start: The first value.
        reference: The reference's position now, (joints,) in rad.

    Attributes:
        value: (joints,) in N m.
    """

    def __init__(self, start: Array, reference: Array) -> None:
        self.value = start
        self._earlier = deque([start], maxlen=_MEMORY_LENGTH)
        self._remembered_at = reference
        self._resting_for = 0.0

    def update(self, command: Array, setpoint: Setpoint, support: Array, dt: float) -> None:
        """Take the `command` that was sent for `setpoint`, `dt` s after the last update.

        At rest it is compared with the `support`, since that is what a hold will add the load to.
        """
        is_moving = setpoint.velocity.any()
        added = command - (setpoint.feedforward if is_moving else support)
        self.value = self.value + min(1.0, dt / _LOAD_FILTER_SECONDS) * (added - self.value)

        rested = self._resting_for
        self._resting_for = 0.0 if is_moving else rested + dt
        has_just_settled = rested <= _SETTLING_SECONDS < self._resting_for
        has_moved_on = np.abs(setpoint.position - self._remembered_at).max() > _MEMORY_SPACING
        if has_just_settled or has_moved_on:
            self._earlier.append(self.value)
            self._remembered_at = setpoint.position

    def shift(self, learned: Array) -> None:
        """The model has gained the torque `learned`, so the earlier values lack that much less."""
        self._earlier = deque((value - learned for value in self._earlier), _MEMORY_LENGTH)

    def before_contact(self, error: Array) -> Array:
        """The recent value that presses least along `error`, desired minus measured position."""
        return min([self.value, *self._earlier], key=error.dot)
