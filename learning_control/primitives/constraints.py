"""What a motion must respect. For predictive control, each constraint becomes half-spaces."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite, numbers
from learning_control.errors import InputError
from learning_control.primitives.arguments import as_point, positive

ALWAYS = (0.0, math.inf)
SLACK = 1e-6  # rad or m by which a state may pass a constraint, for rounding
POSITION, VELOCITY, ACCELERATION = range(3)  # the orders of derivative, and the rows of a state


class LinearBounds(NamedTuple):
    """lower <= normal . (a derivative of the position) <= upper, at each of n times.

    Attributes:
        order: POSITION, VELOCITY or ACCELERATION.
        normal: (n, rows, joints), or (1, rows, joints) if it is the same at all times.
        lower, upper: Anything that broadcasts to (n, rows).
    """

    order: int
    normal: Array
    lower: Array | float
    upper: Array | float


class Constraint:
    """The base of Limits, HalfSpace and Obstacle.

    Attributes:
        during: From and until when it holds, in s from the start of the motion.
        violation: Ends the sentence "the state is already ...".
    """

    violation: ClassVar[str]
    during: tuple[float, float]

    @property
    def always_holds(self) -> bool:
        """Whether it holds from the start and for ever."""
        return tuple(self.during) == ALWAYS

    @property
    def is_lasting(self) -> bool:
        """Whether it will stay as it is for ever, so that it is no use to wait."""
        return self.during[1] == math.inf

    def linearised(self, times: Array, guess: Array) -> list[LinearBounds]:
        """The half-spaces that stand for it near a guess of the motion.

        Args:
            times: (n,) in s from the start of the motion.
            guess: (2, n, joints) of position and velocity at those times.
        """
        raise NotImplementedError

    def allows(self, positions: Array) -> Array:
        """Whether (...) a motion may rest at each of `positions` (..., joints) at the time 0."""
        raise NotImplementedError

    def check(self, joints: int) -> None:
        """Raise InputError if it makes no sense for a primitive of so many `joints`."""
        if len(self.during) != 2 or not self.during[0] <= self.during[1]:
            raise InputError(f"during must be (from, until) in seconds, not {self.during}")


@dataclass(frozen=True)
class Limits(Constraint):
    """Bounds on each joint. Each is one number for all joints, or (joints,).

    Attributes:
        lower, upper: On position, in rad or m. Equal ones with `during=(t, t)` are a via point.
        speed: In rad/s or m/s.
        acceleration: In rad/s² or m/s².
        during: From and until when they hold, in s from the start of the motion.
    """

    violation = "past a limit"
    lower: ArrayLike = -math.inf
    upper: ArrayLike = math.inf
    speed: ArrayLike = math.inf
    acceleration: ArrayLike = math.inf
    during: tuple[float, float] = ALWAYS

    def linearised(self, times: Array, guess: Array) -> list[LinearBounds]:
        each_joint = np.eye(guess.shape[2])[None]
        speed = np.asarray(self.speed)
        acceleration = np.asarray(self.acceleration)
        candidates = [
            LinearBounds(POSITION, each_joint, np.asarray(self.lower), np.asarray(self.upper)),
            LinearBounds(VELOCITY, each_joint, -speed, speed),
            LinearBounds(ACCELERATION, each_joint, -acceleration, acceleration),
        ]
        return [
            bounds
            for bounds in candidates
            if np.isfinite(bounds.lower).any() or np.isfinite(bounds.upper).any()
        ]

    def allows(self, positions: Array) -> Array:
        beyond = np.maximum(np.subtract(self.lower, positions), np.subtract(positions, self.upper))
        return beyond.max(axis=-1) <= SLACK

    def check(self, joints: int) -> None:
        super().check(joints)
        for name in ("lower", "upper", "speed", "acceleration"):
            values = numbers(getattr(self, name), name)
            as_point(np.where(np.isinf(values), 0.0, values), joints, name)  # a bound may be absent
            if name in ("speed", "acceleration") and (values <= 0).any():
                raise InputError(f"the limit on {name} must be positive, not {values}")
        if np.greater(self.lower, self.upper).any():
            raise InputError(f"lower {self.lower} is above upper {self.upper}; swap them")


@dataclass(frozen=True)
class HalfSpace(Constraint):
    """normal . position <= offset, such as a wall at an angle.

    Attributes:
        normal: (joints,), which points out of the allowed side.
        offset: In rad or m, times the length of the normal.
        during: From and until when it holds, in s from the start of the motion.
    """

    violation = "outside a half-space"
    normal: ArrayLike
    offset: float
    during: tuple[float, float] = ALWAYS

    def linearised(self, times: Array, guess: Array) -> list[LinearBounds]:
        return [LinearBounds(POSITION, np.reshape(self.normal, (1, 1, -1)), -math.inf, self.offset)]

    def allows(self, positions: Array) -> Array:
        return positions @ np.ravel(self.normal) <= self.offset + SLACK

    def check(self, joints: int) -> None:
        super().check(joints)
        finite(self.offset, "offset")
        if np.size(self.normal) != joints or not finite(self.normal, "normal").any():
            raise InputError(f"normal needs {joints} values that are not all zero")


@dataclass(frozen=True)
class Obstacle(Constraint):
    """A ball to stay out of, which lies at centre + velocity time.

    Attributes:
        centre: In rad or m. With n values, the ball is in the primitive's first n coordinates.
        radius: In the same unit. The motion is a point, so add the robot's size to it.
        velocity: One number, or one for each value of the centre, in rad/s or m/s.
        during: From and until when it is there, in s from the start of the motion.
    """

    violation = "inside an obstacle"
    centre: ArrayLike
    radius: float
    velocity: ArrayLike = 0.0
    during: tuple[float, float] = ALWAYS

    @property
    def is_lasting(self) -> bool:
        return super().is_lasting and not np.any(self.velocity)

    def linearised(self, times: Array, guess: Array) -> list[LinearBounds]:
        """At each time, stay behind the plane that touches the ball nearest to the guess."""
        size = np.size(self.centre)
        velocity = np.asarray(self.velocity)
        centres = np.ravel(self.centre) + times[:, None] * velocity
        offsets = guess[POSITION, :, :size] - centres
        inside = np.linalg.norm(offsets, axis=1) < self.radius * (1 - SLACK)
        if size == 1:  # there is no way round, so the motion stays on its present side
            offsets[:] = offsets[0] + 1e-12
        elif inside.any():
            approach = guess[VELOCITY, :, :size] - velocity
            offsets[inside] = self._sidestep(offsets[inside], approach[inside])
        outward = _unit(offsets)
        normal = np.zeros((len(times), 1, guess.shape[2]))
        normal[:, 0, :size] = outward
        return [LinearBounds(POSITION, normal, _dot(outward, centres) + self.radius, math.inf)]

    def allows(self, positions: Array) -> Array:
        offsets = positions[..., : np.size(self.centre)] - np.ravel(self.centre)
        return np.linalg.norm(offsets, axis=-1) >= self.radius - SLACK

    def check(self, joints: int) -> None:
        super().check(joints)
        positive(self.radius, "radius")
        size = finite(self.centre, "centre").size
        as_point(self.velocity, size, "the obstacle's velocity")
        if not 1 <= size <= joints:
            raise InputError(f"centre needs 1 to {joints} values, not {size}")

    def _sidestep(self, offsets: Array, approach: Array) -> Array:
        """Move points out of the ball across the approach: straight back would block the way."""
        ahead = _unit(approach)
        along = _dot(offsets, ahead)
        aside = offsets - along * ahead
        # A hit dead centre has no side, so it gets a nudge along the axis most across its way.
        axis = np.eye(offsets.shape[1])[np.abs(ahead[0]).argmin()]
        aside += SLACK * self.radius * (axis - _dot(axis, ahead) * ahead)
        return along * ahead + np.sqrt(self.radius**2 - along**2) * _unit(aside)


def _dot(first: Array, second: Array) -> Array:
    """The dot products (n, 1) of the rows."""
    return (first * second).sum(axis=1, keepdims=True)


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(_dot(vectors, vectors)).clip(1e-300)
