"""What a motion must respect. Each constraint turns into half-spaces over the horizon."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite, numbers
from learning_control.errors import InputError
from learning_control.primitives.validation import point, positive

ALWAYS = (0.0, math.inf)
SLACK = 1e-6  # rad or m by which a state may pass a constraint, for rounding


class Rows(NamedTuple):
    """lower <= normal . (derivative `order` of the position) <= upper, at each of n times."""

    order: int
    normal: Array  # (n or 1, rows, joints)
    lower: Array | float  # broadcasts to (n, rows)
    upper: Array | float


class Constraint:
    """It holds `during` a span of seconds, counted from the start of the motion."""

    violation: ClassVar[str]
    during: tuple[float, float]

    def rows(self, times: Array, guess: Array) -> list[Rows]:
        """Half-spaces at `times` (n,), given a `guess` (2, n, joints) of position and velocity."""
        raise NotImplementedError

    def allows(self, positions: Array) -> Array:
        """Whether a motion may rest at each of `positions` (..., joints) at the time 0."""
        raise NotImplementedError

    @property
    def is_lasting(self) -> bool:
        """Whether it will stay as it is for ever, so that it is no use to wait."""
        return self.during[1] == math.inf

    def check(self, joints: int) -> None:
        """Refuse values that make no sense for a primitive of so many joints."""
        if len(self.during) != 2 or not self.during[0] <= self.during[1]:
            raise InputError(f"during must be (from, until) in seconds, not {self.during}")


@dataclass(frozen=True)
class Limits(Constraint):
    """Bounds on position, speed and acceleration: one number for all joints, or one for each."""

    violation = "past a limit"
    lower: ArrayLike = -math.inf
    upper: ArrayLike = math.inf
    speed: ArrayLike = math.inf
    acceleration: ArrayLike = math.inf
    during: tuple[float, float] = ALWAYS

    def rows(self, times: Array, guess: Array) -> list[Rows]:
        each_joint = np.eye(guess.shape[2])[None]
        speed, acceleration = np.asarray(self.speed), np.asarray(self.acceleration)
        bounds = [
            Rows(0, each_joint, np.asarray(self.lower), np.asarray(self.upper)),
            Rows(1, each_joint, -speed, speed),
            Rows(2, each_joint, -acceleration, acceleration),
        ]
        return [
            row for row in bounds if np.isfinite(row.lower).any() | np.isfinite(row.upper).any()
        ]

    def allows(self, positions: Array) -> Array:
        beyond = np.maximum(np.subtract(self.lower, positions), np.subtract(positions, self.upper))
        return beyond.max(axis=-1) <= SLACK

    def check(self, joints: int) -> None:
        super().check(joints)
        for name in ("lower", "upper", "speed", "acceleration"):
            values = numbers(getattr(self, name), name)
            point(np.where(np.isinf(values), 0.0, values), joints, name)
            if name in ("speed", "acceleration") and (values <= 0).any():
                raise InputError(f"the limit on {name} must be positive, not {values}")
        if np.greater(self.lower, self.upper).any():
            raise InputError(f"lower {self.lower} is above upper {self.upper}; swap them")


@dataclass(frozen=True)
class HalfSpace(Constraint):
    """normal . position <= offset, such as a wall at an angle."""

    violation = "outside a half-space"
    normal: ArrayLike
    offset: float
    during: tuple[float, float] = ALWAYS

    def rows(self, times: Array, guess: Array) -> list[Rows]:
        return [Rows(0, np.reshape(self.normal, (1, 1, -1)), -math.inf, self.offset)]

    def allows(self, positions: Array) -> Array:
        return positions @ np.ravel(self.normal) <= self.offset + SLACK

    def check(self, joints: int) -> None:
        super().check(joints)
        finite(self.offset, "offset")
        if np.size(self.normal) != joints or not finite(self.normal, "normal").any():
            raise InputError(f"normal needs {joints} values that are not all zero")


@dataclass(frozen=True)
class Obstacle(Constraint):
    """A ball to stay out of, at centre + velocity x time, in the primitive's first coordinates."""

    violation = "inside an obstacle"
    centre: ArrayLike
    radius: float
    velocity: ArrayLike = 0.0
    during: tuple[float, float] = ALWAYS

    def rows(self, times: Array, guess: Array) -> list[Rows]:
        """At each time, stay behind the plane that touches the ball nearest to the guess."""
        size = np.size(self.centre)
        centres = np.ravel(self.centre) + times[:, None] * np.asarray(self.velocity)
        offsets = guess[0, :, :size] - centres
        inside = np.linalg.norm(offsets, axis=1) < self.radius * (1 - 1e-6)
        if size == 1:  # there is no way round
            offsets[:] = offsets[0] + 1e-12
        elif inside.any():
            approach = guess[1, :, :size] - np.asarray(self.velocity)
            offsets[inside] = self._sidestep(offsets[inside], approach[inside])
        outward = _unit(offsets)
        normal = np.zeros((len(times), 1, guess.shape[2]))
        normal[:, 0, :size] = outward
        return [Rows(0, normal, _dot(outward, centres) + self.radius, math.inf)]

    def allows(self, positions: Array) -> Array:
        offsets = positions[..., : np.size(self.centre)] - np.ravel(self.centre)
        return np.linalg.norm(offsets, axis=-1) >= self.radius - SLACK

    @property
    def is_lasting(self) -> bool:
        return super().is_lasting and not np.any(self.velocity)

    def check(self, joints: int) -> None:
        super().check(joints)
        positive(self.radius, "radius")
        size = finite(self.centre, "centre").size
        point(self.velocity, size, "the obstacle's velocity")
        if not 1 <= size <= joints:
            raise InputError(f"centre needs 1 to {joints} values, not {size}")

    def _sidestep(self, offsets: Array, approach: Array) -> Array:
        """Move points out of the ball across the approach: straight back would block the way."""
        ahead = _unit(approach)
        along = _dot(offsets, ahead)
        aside = offsets - along * ahead
        spare = np.eye(offsets.shape[1])[np.abs(ahead[0]).argmin()]  # for a hit dead centre
        aside += 1e-6 * self.radius * (spare - _dot(spare, ahead) * ahead)
        return along * ahead + np.sqrt(self.radius**2 - along**2) * _unit(aside)


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=1, keepdims=True)


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(_dot(vectors, vectors)).clip(1e-300)
