"""The one kind of curve in time: a chain of quintics, continuous up to its acceleration.

Tasks, users' waypoints and the paths of movement primitives are all of this type. A *state* is an
array (3, joints) of position q, velocity qd and acceleration qdd, in rad, rad/s and rad/s².
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from numpy.polynomial.polynomial import polyvander

from learning_control.arrays import Array
from learning_control.logs.log import Log

TICK = 0.001  # s, the control loop's default
POWERS = np.arange(6.0)  # those of a quintic
DIFFERENTIATE = np.diag(POWERS[1:], 1)  # takes a quintic's coefficients to its derivative's
# (3, 6, 6): takes a quintic's coefficients to those of its derivatives of order 0, 1 and 2.
_DERIVATIVES = np.stack([np.linalg.matrix_power(DIFFERENTIATE, order) for order in range(3)])
# The quintic Hermite basis. It gives the coefficients of u^0 ... u^5, for u from 0 to 1, from the
# position, velocity and acceleration at each end: (p0, v0, a0, p1, v1, a1).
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
_MINIMUM_JERK_PEAK = 1.875  # the top speed of a minimum-jerk move, over its mean speed
_SHORTEST_MOVE = 0.5  # s, so that a small move is not a jolt
# `of` takes derivatives by central differences, with this many steps from one knot to the next.
_DIFFERENCE_STEPS = 50
_SHORTEST_PIECE = 1e-3  # s; in a shorter one, rounding errors would show as accelerations
# With this many samples in a piece, one matrix product for it beats gathering the coefficients.
_DENSE_SAMPLES = 4


class Trajectory:
    """A motion of the joints, as a chain of quintic pieces.

        q(t) = sum_k c_k u^k,    where u runs from 0 to 1 over the piece that holds t

    It is usually made by one of the class methods.

    Args:
        time: The pieces' ends, (pieces + 1,) in s, rising from 0.
        coefficients: The c_k, as (pieces, 6, joints) in rad.
        periodic: Whether it starts again after its end. Otherwise it rests there.

    Attributes:
        duration: Its length in s.
    """

    def __init__(self, time: Array, coefficients: Array, periodic: bool = False) -> None:
        self.time = time
        self.coefficients = coefficients
        self.periodic = periodic
        self.duration = float(time[-1])
        self._times: list[float] = time.tolist()
        self._spans = time[1:] - time[:-1]

    @classmethod
    def through(cls, time: Array, knots: Array) -> "Trajectory":
        """The trajectory that passes through given states.

        Args:
            time: (samples,) in s, rising. The result starts at 0, whatever the first of these.
            knots: (samples, 3, joints): q, qd and qdd at each of those times.
        """
        # Over a piece of h seconds, the derivatives with respect to u are q, h qd and h² qdd.
        scale = (np.diff(time)[:, None] ** POWERS[:3])[:, :, None]
        ends = np.hstack([knots[:-1] * scale, knots[1:] * scale])
        return cls(time - time[0], _HERMITE @ ends)

    @classmethod
    def uniform(cls, coefficients: Array, duration: float, periodic: bool = False) -> "Trajectory":
        """The trajectory whose pieces are all equally long.

        Args:
            coefficients: (pieces, 6, joints) in rad.
            duration: Of all the pieces together, in s.
            periodic: Whether it starts again after its end.
        """
        pieces = len(coefficients)
        return cls(np.arange(pieces + 1) / pieces * duration, coefficients, periodic)

    @classmethod
    def of(
        cls, position: Callable[[Array], Array], duration: float, spacing: float
    ) -> "Trajectory":
        """The trajectory that follows a smooth function of time.

        Args:
            position: From times (samples,) in s to positions (samples, joints) in rad.
            duration: In s.
            spacing: The time in s from one knot to the next.
        """
        time = np.linspace(0, duration, round(duration / spacing) + 1)
        step = spacing / _DIFFERENCE_STEPS
        before, q, after = position(time - step), position(time), position(time + step)
        qd = (after - before) / (2 * step)
        qdd = (after - 2 * q + before) / step**2
        return cls.through(time, np.stack([q, qd, qdd], axis=1))

    @classmethod
    def easing(cls, state: Array, target: Array, duration: float) -> "Trajectory":
        """The minimum-jerk way from any state to rest.

        Args:
            state: (3, joints): q, qd and qdd at the start.
            target: Where it comes to rest, (joints,) in rad.
            duration: In s.
        """
        from_start = (_HERMITE[:, :3] * duration ** POWERS[:3]) @ state
        from_end = np.outer(_HERMITE[:, 3], target)
        return cls(np.array([0.0, duration]), (from_start + from_end)[None])

    @classmethod
    def between(cls, start: Array, end: Array, speed: Array | float) -> "Trajectory":
        """The minimum-jerk move from rest to rest. It takes half a second at least.

        Args:
            start: (joints,) in rad.
            end: (joints,) in rad.
            speed: The top speed in rad/s: one value for all joints, or (joints,).
        """
        duration = float(np.max(_MINIMUM_JERK_PEAK * np.abs(end - start) / speed))
        return cls.easing(at_rest(start), end, max(_SHORTEST_MOVE, duration))

    @classmethod
    def via(cls, corners: Array, speed: Array | float) -> "Trajectory":
        """Minimum-jerk moves from each corner to the next, with a stop at each.

        Args:
            corners: (corners, joints) in rad.
            speed: The top speed in rad/s: one value for all joints, or (joints,).
        """
        moves = [cls.between(start, end, speed) for start, end in pairwise(corners)]
        return reduce(cls.then, moves)

    def then(self, later: "Trajectory") -> "Trajectory":
        """This trajectory and then the `later` one, which must start where this ends."""
        time = np.concatenate([self.time, self.duration + later.time[1:]])
        return Trajectory(time, np.concatenate([self.coefficients, later.coefficients]))

    def slowed(self, factor: float) -> "Trajectory":
        """The same path in `factor` times the time."""
        return Trajectory(self.time * factor, self.coefficients, self.periodic)

    def averaged(self, window: float) -> "Trajectory":
        """The moving average of a motion that ends at rest.

            mean(t) = (Q(t) - Q(t - window)) / window,    where Q is the integral of q

        Its rates are the like differences of q and qd. Before time 0, the motion is taken to coast.

        Args:
            window: In s. The result lasts that much longer.
        """
        from scipy.interpolate import PPoly

        q, qd, _ = self.knots[0]
        line = np.zeros((1, *self.coefficients.shape[1:]))
        line[0, 0] = q - window * qd
        line[0, 1] = window * qd
        coasting = Trajectory.uniform(line, window)
        resting = Trajectory.easing(self._end, self._end[0], window)
        padded = coasting.then(self).then(resting)

        # PPoly takes (powers, pieces, joints), in seconds and with the highest power first.
        per_second = padded.coefficients / (padded._spans[:, None] ** POWERS)[:, :, None]
        integral = PPoly(per_second.transpose(1, 0, 2)[::-1], padded.time).antiderivative()

        edges = np.union1d(self.time, self.time + window)
        edges = edges[np.append(np.diff(edges) > _SHORTEST_PIECE, True)]
        edges[0] = 0.0
        # The mean's pieces are of the sixth degree, so each is halved to be matched by quintics.
        time = np.union1d(edges, (edges[1:] + edges[:-1]) / 2)
        knots = [integral(time + window, order) - integral(time, order) for order in range(3)]
        return Trajectory.through(time, np.stack(knots, axis=1) / window)

    @cached_property
    def knots(self) -> Array:
        """(pieces + 1, 3, joints): q, qd and qdd at each of `time`."""
        return self._evaluate(self.time).transpose(1, 0, 2)

    def position(self, time: float) -> Array:
        """The position (joints,) in rad, at a `time` in s that is not negative."""
        piece, u = self._locate(time)
        return np.dot(u**POWERS, self.coefficients[piece])

    def at(self, time: float) -> Array:
        """The state (3, joints) of q, qd and qdd, at a `time` in s that is not negative."""
        if time >= self.duration and not self.periodic:
            return self._end.copy()
        piece, u = self._locate(time)
        return u**POWERS @ self._derivatives[piece]

    def along(self, times: Array) -> Array:
        """The states at many times.

        Args:
            times: (samples,) in s, rising and not negative.

        Returns:
            (3, samples, joints): q, qd and qdd.
        """
        if self.periodic:
            order = np.argsort(times % self.duration)
            return self._evaluate(times[order] % self.duration)[:, np.argsort(order)]
        states = self._evaluate(np.minimum(times, self.duration))
        states[:, times > self.duration] = self._end[:, None]
        return states

    def sample(self, dt: float = TICK, names: Sequence[str] | None = None) -> Log:
        """The whole trajectory as a reference for `track`.

        Args:
            dt: The time between samples, in s.
            names: The joints' names.

        Returns:
            A log of times and positions, with the forward differences that `differences` gives.
        """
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
        """The index of the piece that holds `time`, and the u of that time within it."""
        times = self._times
        time = time % self.duration if self.periodic else min(time, self.duration)
        piece = bisect_right(times, time, 1, len(times) - 1) - 1
        return piece, (time - times[piece]) / (times[piece + 1] - times[piece])

    def _evaluate(self, times: Array) -> Array:
        """(3, samples, joints) at rising `times` that lie within the duration."""
        piece = self.time[1:-1].searchsorted(times, side="right")
        spans = self._spans[piece]
        powers = polyvander((times - self.time[piece]) / spans, deg=5)
        if len(times) and len(times) < _DENSE_SAMPLES * (piece[-1] - piece[0]):  # they are sparse
            # Over samples s, orders of derivative d, powers k and joints j.
            weights = powers @ _DERIVATIVES / (spans ** POWERS[:3, None])[:, :, None]
            return np.einsum("dsk,skj->dsj", weights, self.coefficients[piece])
        states = np.empty((3, len(times), self.coefficients.shape[2]))
        for index, rows in rows_by_piece(piece, len(self._spans)):
            np.matmul(powers[rows], self._derivatives[index], out=states[:, rows])
        return states


def rows_by_piece(piece: Array, pieces: int) -> Iterator[tuple[int, slice]]:
    """Group samples by the piece that they lie in.

    Args:
        piece: (samples,): the index of each sample's piece, in rising order.
        pieces: How many pieces there are.

    Yields:
        The index of each piece that has samples, and the rows of those.
    """
    edges = piece.searchsorted(np.arange(pieces + 1)).tolist()
    for index, (first, end) in enumerate(pairwise(edges)):
        if first < end:
            yield index, slice(first, end)


def minimum_jerk(u: Array) -> Array:
    """The minimum-jerk profile 10 u³ - 15 u⁴ + 6 u⁵ (Flash and Hogan 1985).

    It goes from 0 to 1 as `u` does, and is at rest at both ends and beyond them.
    """
    u = np.clip(u, 0.0, 1.0)
    return u**3 * (10 - 15 * u + 6 * u**2)


def at_rest(position: Array) -> Array:
    """The state (3, joints) of a robot that stands at `position`."""
    state = np.zeros((3, len(position)))
    state[0] = position
    return state


def extrapolated(state: Array, seconds: float) -> Array:
    """What a `state` (3, joints) of q, qd and qdd becomes in `seconds`, at constant qdd."""
    transition = [
        [1.0, seconds, seconds**2 / 2],
        [0.0, 1.0, seconds],
        [0.0, 0.0, 1.0],
    ]
    return np.dot(transition, state)


def differences(now: Array, next_: Array, after: Array, dt: float) -> tuple[Array, Array, Array]:
    """The state of one tick, by forward differences.

    Those describe the coming tick, over which the torque will be held. They make the exact model
    exact under the classic Euler step.

    Args:
        now: The position of this tick, in rad. It may have any shape.
        next_: That of the next tick.
        after: That of the tick after the next.
        dt: The tick in s.

    Returns:
        q, qd and qdd, each of that shape.
    """
    velocity = (next_ - now) / dt
    return now, velocity, ((after - next_) / dt - velocity) / dt
