"""From logs to the rows of states and torques that a model learns from or is scored on."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction import dahl_states
from learning_control.errors import InputError
from learning_control.logs.cleaning import clean
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared
from learning_control.logs.smoothing import choose_cutoff, derivative, lowpass, step_of
from learning_control.regression.numerics import spread_rows

# A log that must be thinned keeps one in ten of its rows at rest, which teach little. The robot
# rests below a tenth of its top speed, unless its joints average 0.05 rad/s or more.
_RESTING_STRIDE = 10
_RESTING_SHARE = 0.1
_MOVING_SPEED = 0.05
_ENOUGH_ROWS = 2000  # a log is not thinned below this, however smooth it is
_ROWS_PER_PERIOD = 4.0  # of the cutoff frequency; smoothed rows that lie closer tell nothing new
_LARGEST_VALUE = 1e9  # no robot's, in SI units; and products of such values stay finite

# A joint that stays below one of these has shown too little of its dynamics.
_LEAST_TRAVEL = 0.2  # rad
_LEAST_SPEED = 0.1  # rad/s
_LEAST_RETURN_SHARE = 0.1  # of its top speed, in the other direction
_LEAST_ACCELERATION = 0.2  # rad/s²
_IN_STEP = 0.98  # the correlation of two joints' velocities, above which they move as one


class Rows(NamedTuple):
    """States and their torques, in order of time.

    Attributes:
        states: (n, 3 J): the positions of all J joints, then their velocities and accelerations.
        torque: (n, J) in N m.
    """

    states: Array
    torque: Array

    @classmethod
    def of(cls, prepared: Sequence[Prepared], most: int) -> "Rows":
        """At most `most` rows of the `prepared` logs, as `RowSelection` chooses them."""
        return RowSelection(prepared, most).rows()

    def take(self, which: Array | slice) -> "Rows":
        """The rows at these indices."""
        return Rows(self.states[which], self.torque[which])

    def thinned(self, most: int) -> "Rows":
        """At most `most` of the rows, spread evenly."""
        return self.take(spread_rows(len(self.states), most))


class _SelectedStretch(NamedTuple):
    """An unbroken stretch of a log, the indices of its selected rows, and its cutoff in Hz."""

    log: Log
    rows: Array
    cutoff: float


class RowSelection:
    """A choice of rows, spread over the logs, with few from where the robot stands still.

    It keeps the whole logs, since friction's memory and the delay depend on the rows in between.

    Args:
        prepared: The logs.
        most: The most rows to choose.
    """

    def __init__(self, prepared: Sequence[Prepared], most: int) -> None:
        stretches = [stretch for log in prepared for stretch in log.stretches]
        cutoffs = [log.cutoff for log in prepared for _ in log.stretches]
        informative = sum(_informative_rows(log) for log in prepared)
        chosen = _moving_rows(stretches, min(most, max(_ENOUGH_ROWS, informative)))
        self._stretches = []
        start = 0
        for stretch, cutoff in zip(stretches, cutoffs, strict=True):
            first, end = np.searchsorted(chosen, [start, start + len(stretch)])
            self._stretches.append(_SelectedStretch(stretch, chosen[first:end] - start, cutoff))
            start += len(stretch)

    @property
    def is_timed(self) -> bool:
        """Whether all the logs have times that advance."""
        return all(has_clock(stretch.log) for stretch in self._stretches)

    @property
    def noise_autocorrelation_time(self) -> float:
        """How many successive rows share one independent value of noise, through the smoothing."""
        rows = 0
        independent = 0.0
        for log, chosen, cutoff in self._stretches:
            rows += len(chosen)
            if math.isfinite(cutoff) and log.time is not None:
                nyquist_samples = 2.0 * cutoff * np.ptp(log.time)
                independent += min(nyquist_samples, len(chosen))
            else:
                independent += len(chosen)
        return rows / max(independent, 1.0)

    def rows(self) -> Rows:
        """The chosen rows.

        Raises:
            InputError: A log holds values that no robot has.
        """
        tables = []
        for log, chosen, _ in self._stretches:
            table = np.hstack([values[chosen] for values in log.quantities.values()])
            if np.abs(table).max(initial=0.0) > _LARGEST_VALUE:
                raise InputError(
                    f"{log.source}: holds values beyond 1e9; check its columns and units"
                )
            tables.append(table)
        return _as_rows(tables)

    def later(self, seconds: float) -> Rows:
        """What was logged `seconds` after each chosen row. It needs `is_timed`."""
        tables = []
        for log, chosen, _ in self._stretches:
            time = np.asarray(log.time)
            wanted = time[chosen] + seconds
            columns = [interpolated(wanted, time, values) for values in log.quantities.values()]
            tables.append(np.hstack(columns))
        return _as_rows(tables)

    def dahl_states(self, widths: Array) -> Array:
        """Dahl's states (n, J, K) for `widths` (K,), smoothed as the effort was."""
        states = [
            dahl_states(log.position, widths, chosen, smoother(log, cutoff))
            for log, chosen, cutoff in self._stretches
        ]
        return np.vstack(states)


def states_of_motion(log: Log, cutoff: float | None) -> Array:
    """The state at every row of a log, where `prepare` would drop some.

    Args:
        log: One motion, in order of time. Rates that it lacks are derived.
        cutoff: In Hz, of the smoothing for that; None chooses it from the data.

    Returns:
        (rows, 3 J).

    Raises:
        InputError: The time runs backward, or the motion is not finite.
    """
    if log.time is not None and not (np.diff(log.time) >= 0).all():
        raise InputError(f"{log.source}: its time runs backward; give one motion, in order of time")
    if log.velocity is not None and log.acceleration is not None:
        states = np.hstack([log.position, log.velocity, log.acceleration])
    else:
        states = _derived_states(log, cutoff)
    if not np.isfinite(states).all():
        raise InputError(f"{log.source}: its motion holds NaN or infinity; leave those rows out")
    return states


def poorly_excited(states: Array, names: Sequence[str], each_alone: bool = False) -> dict[str, str]:
    """The joints that moved too little for their dynamics to be learned.

    Args:
        states: (n, 3 J).
        names: Of the joints.
        each_alone: Let joints move in step. That hinders a fit, but not a test of one.

    Returns:
        The reason for each such joint, by its name.
    """
    # Quantiles, so that a few wild rows do not count as motion.
    low, high = np.quantile(states, [0.01, 0.99], axis=0).reshape(2, 3, -1)
    travel = high[0] - low[0]
    _, speed, acceleration = np.maximum(high, -low)
    return_speed = np.minimum(high[1], -low[1])
    velocity = np.hsplit(states, 3)[1]
    directions = velocity / np.linalg.norm(velocity, axis=0).clip(np.finfo(float).eps)
    correlation = np.abs(directions.T @ directions)
    np.fill_diagonal(correlation, 0.0)

    reasons = {}
    for joint, name in enumerate(names):
        if travel[joint] < _LEAST_TRAVEL:
            reasons[name] = f"it travels only {travel[joint]:.2g} rad"
        elif speed[joint] < _LEAST_SPEED:
            reasons[name] = f"it reaches only {speed[joint]:.2g} rad/s"
        elif return_speed[joint] < _LEAST_RETURN_SHARE * speed[joint]:
            reasons[name] = "it hardly moves but one way, so friction looks like weight"
        elif acceleration[joint] < _LEAST_ACCELERATION:
            reasons[name] = f"it accelerates by only {acceleration[joint]:.2g} rad/s²"
        elif correlation[joint].max() > _IN_STEP and not each_alone:
            reasons[name] = f"it moves in step with {names[correlation[joint].argmax()]}"
    return reasons


def has_clock(log: Log) -> bool:
    """Whether the log has times, and they advance."""
    return log.time is not None and bool(np.ptp(log.time) > 0 or len(log) == 1)


def smoother(log: Log, cutoff: float | None) -> Callable[[Array], Array] | None:
    """The low-pass filter at `cutoff` Hz for a signal at the log's times; None without either."""
    if cutoff is None or log.time is None or len(log) < 2:
        return None
    step = float(np.median(np.diff(log.time)))
    return partial(lowpass, step=step, cutoff=cutoff) if step > 0 else None


def interpolated(wanted: Array, time: Array, values: Array) -> Array:
    """Linear interpolation of many columns, held at the ends.

    Args:
        wanted: (m,), the times to give.
        time: (n,), rising.
        values: (n, k), at those.

    Returns:
        (m, k).
    """
    place = np.interp(wanted, time, np.arange(len(time)))
    before = place.astype(int)
    after = np.minimum(before + 1, len(time) - 1)
    return values[before] + (place - before)[:, None] * (values[after] - values[before])


def _informative_rows(prepared: Prepared) -> int:
    if math.isinf(prepared.cutoff):
        return sum(len(stretch) for stretch in prepared.stretches)
    seconds = sum(np.ptp(np.asarray(stretch.time)) for stretch in prepared.stretches)
    return math.ceil(_ROWS_PER_PERIOD * prepared.cutoff * seconds)


def _moving_rows(stretches: Sequence[Log], most: int) -> Array:
    """At most `most` indices into the rows of all `stretches`, one stretch after the other."""
    speed = np.concatenate([np.abs(np.asarray(log.velocity)).sum(axis=1) for log in stretches])
    rows = np.arange(len(speed))
    if len(rows) <= most:
        return rows
    top_speed = np.quantile(speed[:: len(speed) // most], 0.99)
    joints = len(stretches[0].names)
    is_moving = speed >= min(_RESTING_SHARE * top_speed, _MOVING_SPEED * joints)
    rows = rows[is_moving | (rows % _RESTING_STRIDE == 0)]
    return rows[spread_rows(len(rows), most)]


def _as_rows(tables: Sequence[Array]) -> Rows:
    """From tables whose columns are the positions, velocities, accelerations and efforts."""
    table = np.vstack(tables)
    joints = table.shape[1] // 4
    return Rows(table[:, : 3 * joints].copy(), table[:, 3 * joints :].copy())


def _derived_states(log: Log, cutoff: float | None) -> Array:
    stretches, _ = clean(log.replace(effort=None, acceleration=None))
    cutoff = cutoff or choose_cutoff(max(stretches, key=len))
    states = []
    for stretch in stretches:
        step = step_of(stretch)
        q = lowpass(stretch.position, step, cutoff)
        if stretch.velocity is not None and stretch.velocity.any():
            qd = lowpass(stretch.velocity, step, cutoff)
        else:
            qd = derivative(q, step)
        states.append(np.hstack([q, qd, derivative(qd, step)]))
    time = np.concatenate([np.asarray(stretch.time) for stretch in stretches])
    return interpolated(np.asarray(log.time), time, np.vstack(states))
