"""A joint motion as a chain of quintics, smooth in position, velocity and acceleration."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.plant import Limits

TICK = 0.001
# Coefficients of u^0 ... u^5 from (p0, v0, a0, p1, v1, a1), for u in [0, 1].
_HERMITE = np.array(
    [
        [1, 0, 0, 0, 0, 0],
        [0, 1, 0, 0, 0, 0],
        [0, 0, 0.5, 0, 0, 0],
        [-10, -6, -1.5, 10, -4, 0.5],
        [15, 8, 1.5, -15, 7, -1],
        [-6, -3, -0.5, 6, -3, 0.5],
    ]
)
_POWERS = np.arange(6)


def minimum_jerk(u: Array) -> Array:
    """From 0 to 1 as u goes from 0 to 1, at rest at both ends and beyond them."""
    u = np.clip(u, 0.0, 1.0)
    return u**3 * (10 - 15 * u + 6 * u**2)


class Motion:
    """Passes through `knots` (samples, 3, joints) of (q, qd, qdd) at rising `time` (samples,) in s.

    Time counts from the first knot. Before it and after the last, the position is held.
    """

    def __init__(self, time: Array, knots: Array) -> None:
        self.time, self.knots = time - time[0], knots
        self.duration = float(self.time[-1])
        self._spans = np.diff(self.time)
        scale = (self._spans[:, None] ** np.arange(3))[:, :, None]
        self._coefficients = _HERMITE @ np.hstack([knots[:-1] * scale, knots[1:] * scale])
        self._starts = self.time[:-1].tolist()

    @classmethod
    def of(cls, position: Callable[[Array], Array], duration: float, spacing: float) -> "Motion":
        """Follow position(times) -> (samples, joints), with a knot every `spacing` seconds."""
        time, h = np.linspace(0, duration, round(duration / spacing) + 1), spacing / 50
        before, at, after = position(time - h), position(time), position(time + h)
        derivatives = [at, (after - before) / (2 * h), (after - 2 * at + before) / h**2]
        return cls(time, np.stack(derivatives, axis=1))

    @classmethod
    def between(cls, start: Array, end: Array, speed: Array | float) -> "Motion":
        """The minimum-jerk move from rest to rest in which no joint exceeds `speed` in rad/s."""
        duration = max(0.5, float(np.max(1.875 * np.abs(end - start) / speed)))
        return cls(np.array([0.0, duration]), np.stack([at_rest(start), at_rest(end)]))

    def then(self, later: "Motion") -> "Motion":
        """This motion and then one that starts where it ends."""
        time = np.concatenate([self.time, self.duration + later.time[1:]])
        return Motion(time, np.concatenate([self.knots, later.knots[1:]]))

    def position(self, time: float) -> Array:
        """(joints,) at one time."""
        time = min(max(time, 0.0), self.duration)
        piece = bisect_right(self._starts, time) - 1
        u = (time - self._starts[piece]) / self._spans[piece]
        return np.dot(u**_POWERS, self._coefficients[piece])

    def positions(self, times: Array) -> Array:
        """(samples, joints) at many times."""
        times = np.clip(times, 0.0, self.duration)
        piece = np.searchsorted(self.time[:-1], times, side="right") - 1
        u = (times - self.time[piece]) / self._spans[piece]
        return np.einsum("sp,spj->sj", u[:, None] ** _POWERS, self._coefficients[piece])

    def sample(self, dt: float = TICK, names: Sequence[str] | None = None) -> Log:
        """The whole motion every `dt` seconds."""
        time = np.arange(round(self.duration / dt) + 3) * dt
        q = self.positions(time)
        return Log(*differences(q[:-2], q[1:-1], q[2:], dt), time=time[:-2], names=names)

    def check(self, limits: Limits, names: Sequence[str], speed: float = 1.0) -> None:
        """Refuse a motion that breaks a limit, at or between its knots, when played at `speed`."""
        pieces = len(self._spans)
        u = np.linspace(0, 1, int(np.clip(2000 // pieces, 3, 200)))[:, None]
        q = u**_POWERS @ self._coefficients
        slopes = _POWERS * u ** np.maximum(_POWERS - 1, 0) @ self._coefficients
        fastest = speed * np.abs(slopes / self._spans[:, None, None]).max(axis=(0, 1))
        lowest, highest = q.min(axis=(0, 1)), q.max(axis=(0, 1))
        for j, name in enumerate(names):
            if not limits.lower[j] <= lowest[j] <= highest[j] <= limits.upper[j]:
                raise InputError(
                    f"{name} would span {lowest[j]:.3g} to {highest[j]:.3g} rad; keep it within "
                    f"{limits.lower[j]:.3g} to {limits.upper[j]:.3g}"
                )
            if not fastest[j] <= limits.velocity[j]:
                raise InputError(
                    f"{name} would reach {fastest[j]:.3g} rad/s; slow it to "
                    f"{limits.velocity[j]:.3g} at most"
                )


def at_rest(position: Array) -> Array:
    """The knot (3, joints) of a robot that stands at `position`."""
    return np.stack([position, np.zeros_like(position), np.zeros_like(position)])


def differences(now: Array, next_: Array, after: Array, dt: float) -> tuple[Array, Array, Array]:
    """(q, qd, qdd) from the positions of three ticks.

    Forward differences describe the coming tick, over which the torque will be held. They make
    the exact model exact under the classic Euler step.
    """
    velocity = (next_ - now) / dt
    return now, velocity, ((after - next_) / dt - velocity) / dt
