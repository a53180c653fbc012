"""The one kind of curve in time: a chain of quintics, smooth up to its acceleration.

Tasks, users' waypoints and the paths of movement primitives are all of this type.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log

TICK = 0.001  # s
POWERS = np.arange(6.0)
DIFFERENTIATE = np.diag(POWERS[1:], 1)  # takes a quintic's coefficients to its derivative's
_DERIVATIVES = np.stack([np.linalg.matrix_power(DIFFERENTIATE, order) for order in range(3)])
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
_MINIMUM_JERK_PEAK = 1.875  # its top speed over its mean speed
_SHORTEST_MOVE = 0.5  # s
_SHORTEST_PIECE = 1e-3  # s; in a shorter one, rounding errors would show as accelerations
# With this many times in a piece, one matrix product for the piece beats gathering coefficients.
_DENSE = 4


class Trajectory:
    """Between two of its times, a trajectory is sum_k c_k u^k, where u runs from 0 to 1.

    After its end it rests there, or starts again if it is `periodic`.

    Args:
        time: (pieces + 1,) in s, rising from 0.
        coefficients: The c_k, as (pieces, 6, joints).
    """

    def __init__(self, time: Array, coefficients: Array, periodic: bool = False) -> None:
        self.time, self.coefficients, self.periodic = time, coefficients, periodic
        self.duration = float(time[-1])
        self._times: list[float] = time.tolist()
        self._spans = time[1:] - time[:-1]

    @classmethod
    def through(cls, time: Array, knots: Array) -> "Trajectory":
        """Pass through `knots` (samples, 3, joints) of (q, qd, qdd) at rising `time` in s."""
        scale = (np.diff(time)[:, None] ** POWERS[:3])[:, :, None]
        return cls(time - time[0], _HERMITE @ np.hstack([knots[:-1] * scale, knots[1:] * scale]))

    @classmethod
    def uniform(cls, coefficients: Array, duration: float, periodic: bool = False) -> "Trajectory":
        """Equally long pieces (pieces, 6, joints) that together last `duration` s."""
        pieces = len(coefficients)
        return cls(np.arange(pieces + 1) / pieces * duration, coefficients, periodic)

    @classmethod
    def of(
        cls, position: Callable[[Array], Array], duration: float, spacing: float
    ) -> "Trajectory":
        """Follow position(times) -> (samples, joints), with a knot every `spacing` seconds."""
        time, h = np.linspace(0, duration, round(duration / spacing) + 1), spacing / 50
        before, at, after = position(time - h), position(time), position(time + h)
        derivatives = [at, (after - before) / (2 * h), (after - 2 * at + before) / h**2]
        return cls.through(time, np.stack(derivatives, axis=1))

    @classmethod
    def easing(cls, state: Array, target: Array, duration: float) -> "Trajectory":
        """The minimum-jerk way from `state` (3, joints) to rest at `target`, in `duration` s."""
        leaving = (_HERMITE[:, :3] * duration ** POWERS[:3]) @ state
        return cls(np.array([0.0, duration]), (leaving + np.outer(_HERMITE[:, 3], target))[None])

    @classmethod
    def between(cls, start: Array, end: Array, speed: Array | float) -> "Trajectory":
        """The minimum-jerk move from rest to rest in which no joint exceeds `speed` in rad/s."""
        duration = float(np.max(_MINIMUM_JERK_PEAK * np.abs(end - start) / speed))
        return cls.easing(at_rest(start), end, max(_SHORTEST_MOVE, duration))

    @classmethod
    def via(cls, corners: Array, speed: Array | float) -> "Trajectory":
        """Such a move from each of `corners` (n, joints) to the next."""
        return reduce(cls.then, (cls.between(*ends, speed) for ends in pairwise(corners)))

    def then(self, later: "Trajectory") -> "Trajectory":
        """This trajectory and then one that starts where it ends."""
        time = np.concatenate([self.time, self.duration + later.time[1:]])
        return Trajectory(time, np.concatenate([self.coefficients, later.coefficients]))

    def slowed(self, factor: float) -> "Trajectory":
        """The same path in `factor` times the time."""
        return Trajectory(self.time * factor, self.coefficients, self.periodic)

    def averaged(self, window: float) -> "Trajectory":
        """The mean over the last `window` s, of a motion that ends at rest. It lasts that longer.

        With Q the integral of the position, the mean is (Q(t) - Q(t - window)) / window, and its
        rates are the like differences of q and qd. Before time 0, the motion is taken to coast.
        """
        from scipy.interpolate import PPoly

        first = self.knots[0]
        line = np.zeros((1, *self.coefficients.shape[1:]))
        line[0, :2] = first[0] - window * first[1], window * first[1]
        before = Trajectory.uniform(line, window)
        whole = before.then(self).then(Trajectory.easing(self._end, self._end[0], window))
        per_second = whole.coefficients / (whole._spans[:, None] ** POWERS)[:, :, None]
        integral = PPoly(per_second.transpose(1, 0, 2)[::-1], whole.time).antiderivative()
        # Its pieces are of the sixth degree, so each is halved to be matched by quintics.
        edges = np.union1d(self.time, self.time + window)
        edges = edges[np.append(np.diff(edges) > _SHORTEST_PIECE, True)]
        edges[0] = 0.0
        time = np.union1d(edges, (edges[1:] + edges[:-1]) / 2)
        knots = [integral(time + window, order) - integral(time, order) for order in range(3)]
        return Trajectory.through(time, np.stack(knots, axis=1) / window)

    @cached_property
    def knots(self) -> Array:
        """(pieces + 1, 3, joints): (q, qd, qdd) at each of `time`."""
        return self._inside(self.time).transpose(1, 0, 2)

    def position(self, time: float) -> Array:
        """(joints,) at one time in s, from 0 up."""
        piece, u = self._locate(time)
        return np.dot(u**POWERS, self.coefficients[piece])

    def at(self, time: float) -> Array:
        """(3, joints): position, velocity and acceleration at one time in s, from 0 up."""
        if time >= self.duration and not self.periodic:
            return self._end.copy()
        piece, u = self._locate(time)
        return u**POWERS @ self._derivatives[piece]

    def along(self, times: Array) -> Array:
        """(3, samples, joints): position, velocity and acceleration at rising times, from 0 up."""
        if self.periodic:
            order = np.argsort(times % self.duration)
            return self._inside(times[order] % self.duration)[:, np.argsort(order)]
        states = self._inside(np.minimum(times, self.duration))
        states[:, times > self.duration] = self._end[:, None]
        return states

    def sample(self, dt: float = TICK, names: Sequence[str] | None = None) -> Log:
        """The whole trajectory every `dt` seconds, with the rates that `differences` gives."""
        time = np.arange(round(self.duration / dt) + 3) * dt
        q = self.along(time)[0]
        return Log(*differences(q[:-2], q[1:-1], q[2:], dt), time=time[:-2], names=names)

    @cached_property
    def _derivatives(self) -> Array:
        """(pieces, 3, 6, joints): the coefficients of position, velocity and acceleration."""
        per_second = (self._spans[:, None] ** -POWERS[:3])[:, :, None, None]
        return (_DERIVATIVES * per_second) @ self.coefficients[:, None]

    @cached_property
    def _end(self) -> Array:
        return at_rest(self.coefficients[-1].sum(axis=0))

    def _locate(self, time: float) -> tuple[int, float]:
        """The piece that holds `time`, and u."""
        times = self._times
        time = time % self.duration if self.periodic else min(time, self.duration)
        piece = bisect_right(times, time, 1, len(times) - 1) - 1
        return piece, (time - times[piece]) / (times[piece + 1] - times[piece])

    def _inside(self, times: Array) -> Array:
        piece = self.time[1:-1].searchsorted(times, side="right")
        spans = self._spans[piece]
        powers = np.vander((times - self.time[piece]) / spans, 6, increasing=True)
        if len(times) and len(times) < _DENSE * (piece[-1] - piece[0]):
            # Over samples s, orders of derivative d, powers k and joints j.
            weights = powers @ _DERIVATIVES / (spans ** POWERS[:3, None])[:, :, None]
            return np.einsum("dsk,skj->dsj", weights, self.coefficients[piece])
        states = np.empty((3, len(times), self.coefficients.shape[2]))
        for index, rows in rows_by_piece(piece, len(self._spans)):
            np.matmul(powers[rows], self._derivatives[index], out=states[:, rows])
        return states


def rows_by_piece(piece: Array, pieces: int) -> Iterator[tuple[int, slice]]:
    """Each index that occurs in the rising `piece` (samples,), with its rows."""
    edges = piece.searchsorted(np.arange(pieces + 1)).tolist()
    return ((i, slice(edges[i], edges[i + 1])) for i in range(pieces) if edges[i] < edges[i + 1])


def minimum_jerk(u: Array) -> Array:
    """From 0 to 1 as u goes from 0 to 1, at rest at both ends and beyond them."""
    u = np.clip(u, 0.0, 1.0)
    return u**3 * (10 - 15 * u + 6 * u**2)


def at_rest(position: Array) -> Array:
    """The state (3, joints) of a robot that stands at `position`."""
    state = np.zeros((3, len(position)))
    state[0] = position
    return state


def extrapolated(state: Array, seconds: float) -> Array:
    """A `state` (3, joints) of q, qd and qdd, `seconds` later at the same acceleration."""
    return np.dot([[1.0, seconds, seconds**2 / 2], [0.0, 1.0, seconds], [0.0, 0.0, 1.0]], state)


def differences(now: Array, next_: Array, after: Array, dt: float) -> tuple[Array, Array, Array]:
    """(q, qd, qdd) from the positions of three ticks.

    Forward differences describe the coming tick, over which the torque will be held. They make
    the exact model exact under the classic Euler step.
    """
    velocity = (next_ - now) / dt
    return now, velocity, ((after - next_) / dt - velocity) / dt
