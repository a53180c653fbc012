"""From logs of commanded and measured positions to the rows that a servo model learns from."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator

from learning_control.arrays import Array
from learning_control.dynamics import dahl_states
from learning_control.dynamics.checks import matched_for_fit
from learning_control.errors import InputError
from learning_control.logs.cleaning import clean
from learning_control.logs.log import Log
from learning_control.logs.smoothing import lowpass, step_of
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot
from learning_control.servo.filters import CUTOFF, IntegralAction, smooth_states
from learning_control.servo.model import MOST_RADIANS
from learning_control.servo.regressor import DAHL_WIDTHS, ServoRegressor

DELAYS = np.arange(0.0, 0.301, 0.005)  # s; a servo on a slow serial bus has about 0.1
_FINEST_STEP = 0.005  # s; the filter leaves nothing that closer rows would show
_EDGE_SECONDS = 0.1  # at each end of a stretch, where the filter has not settled
_SHORTEST_STRETCH = 0.5  # s; a shorter one is mostly edges and delay
_SHORTEST_LOG = 2.0  # s, of all stretches together
_MOST_ROWS = 3000  # spread over the whole log; more only take longer
_CLOSEST_ROWS = 1 / (4 * CUTOFF)  # s; after the filter, closer rows would say the same
_FOLLOWING = 1.0  # rad; a command within this of its joint, but for whole turns, means that angle


class Stretch:
    """Unbroken motion on even steps, and the rows of it that are learned from.

    Args:
        log: Evenly sampled, with time and commands.
        spacing: About how many seconds apart the rows are to be.

    Attributes:
        position: (samples, joints), as measured.
        step: The seconds between those samples.
        rows: The indices of the samples that are learned from.
        states: (rows, 3, joints), the smoothed q, qd and qdd there.
    """

    def __init__(self, log: Log, spacing: float) -> None:
        assert log.time is not None
        assert log.command is not None
        stride = max(1, int(_FINEST_STEP / step_of(log)))
        self.step = stride * step_of(log)
        self.position = log.position[::stride]
        self._time = self.step * np.arange(len(self.position))
        command = lowpass(_without_steps(log.command)[::stride], self.step, CUTOFF)
        self._command = PchipInterpolator(self._time, command)
        edge = math.ceil(_EDGE_SECONDS / self.step)
        apart = max(1, round(spacing / self.step))
        self.rows = np.arange(edge, len(self._time) - edge, apart)
        self._spacing = apart * self.step
        states = smooth_states(self.position, self.step)
        self.states = states[self.rows]
        self._smooth = states[:, 0]

    def hold_still(self, joints: Array, pose: Array) -> None:
        """Have the terms see these `joints` (a mask) rest at `pose` (joints,).

        A joint whose command stands still moves only by its error. Terms of that motion would
        explain the error perfectly, and would then cancel any motion that is wanted of the joint.
        """
        self.states[:, 0, joints] = pose[joints]
        self.states[:, 1:, joints] = 0.0
        self.position = np.where(joints, pose, self.position)

    def terms(self, regressor: ServoRegressor) -> Array:
        """(rows, joints, terms), with Dahl's states smoothed as the motion is."""
        friction = dahl_states(self.position / regressor.span, DAHL_WIDTHS)
        return regressor.terms(self.states, lowpass(friction, self.step, CUTOFF)[self.rows])

    def filtered(self, values: Array, integral_rate: float) -> Array:
        """What an integrator leaves of `values` (rows, ...)."""
        return IntegralAction(integral_rate).filtered(values, self._spacing)

    def errors(self, integral_rate: float = 0.0) -> Array:
        """(rows, delays, joints): the command of each of the delays before, minus the position.

        With an integrator, it is the error plus the integrator's share that the terms add up to.
        That sum is `filtered` as they are, so the equation holds however far apart the rows lie.
        """
        times = np.maximum(self._time[self.rows, None] - DELAYS, 0.0)
        errors = self._command(times) - self._smooth[self.rows, None]
        if not integral_rate:
            return np.asarray(errors)
        moved = PchipInterpolator(self._time, self._smooth).antiderivative()(times[:, :1])
        integral = self._command.antiderivative()(times) - moved
        return self.filtered(errors + integral_rate * integral, integral_rate)


def usable_logs(logs: Sequence[Log], urdf: UrdfRobot | None) -> tuple[list[Log], list[str]]:
    """The logs with the same commanded joints, and notes on how those were chosen."""
    if not logs:
        raise InputError("no log was given; give at least one")
    commanded, notes = _commanded_joints(logs)
    matches = matched_for_fit(commanded, urdf)
    for match in matches if urdf else ():
        _check_radians(match.log)
    notes += [match.by_order for match in matches if match.by_order]
    return [match.log for match in matches], notes


def stretches_of(logs: Sequence[Log]) -> list[Stretch]:
    """All the unbroken motion in `logs`, with rows spread evenly over it."""
    pieces = [piece for log in logs for piece in clean(_commanded_rows(log))[0]]
    pieces = [piece for piece in pieces if len(piece) * step_of(piece) >= _SHORTEST_STRETCH]
    seconds = sum(len(piece) * step_of(piece) for piece in pieces)
    if seconds < _SHORTEST_LOG:
        raise InputError(
            f"{logs[0].source}: has under {_SHORTEST_LOG:g} s of unbroken rows with commands; "
            "record 30 s or more of varied motion"
        )
    spacing = max(_CLOSEST_ROWS, seconds / _MOST_ROWS)
    return [Stretch(piece, spacing) for piece in pieces]


def _commanded_rows(log: Log) -> Log:
    """Time, position and command, of the rows that have a command for each joint."""
    assert log.command is not None
    known = np.isfinite(log.command).all(axis=1)
    if not known.any():
        raise InputError(f"{log.source}: no row has a command for every joint; pick with --joints")
    command = log.command
    if np.nanmax(np.abs(log.position), initial=0.0) <= math.tau:
        # A driver may wrap the angles that it reports, while the commands count whole turns.
        turns = math.tau * np.round((command - log.position) / math.tau)
        wrapped = command - turns
        command = np.where(np.abs(wrapped - log.position) < _FOLLOWING, wrapped, command)
    log = log.replace(velocity=None, acceleration=None, effort=None, command=command)
    return log.rows(np.flatnonzero(known))


def _without_steps(command: Array) -> Array:
    """Where a log repeats each command for several rows, the line through the rows that sent one.

    A wanted path is commanded by its values at the moments of sending, so the model's delay must
    include the time for which a command is held, however often the states were logged.
    """
    rows = np.arange(len(command))
    is_new = np.append(True, np.diff(command, axis=0).any(axis=1))
    period = np.median(np.diff(rows[is_new])) if is_new.sum() > 1 else 1
    if period < 2:
        return command
    age = rows - np.maximum.accumulate(np.where(is_new, rows, 0))
    sent = is_new | (age > 1.5 * period)  # one that stands for longer was sent again, unchanged
    return np.transpose([np.interp(rows, rows[sent], column[sent]) for column in command.T])


def _commanded_joints(logs: Sequence[Log]) -> tuple[list[Log], list[str]]:
    """The logs without joints that were never commanded, such as fingers, and a note on those."""
    kept, notes = [], []
    for log in logs:
        if log.command is None or not np.isfinite(log.command).any():
            raise InputError(
                f"{log.source}: has no commanded positions; record with --command-topic while the "
                "arm moves, or name their columns with --columns"
            )
        known: Array = np.asarray(np.isfinite(log.command).any(axis=0))
        names = [name for name, is_known in zip(log.names, known, strict=True) if is_known]
        if others := [name for name in log.names if name not in names]:
            notes.append(f"{listing(others)} had no commands, and so no place in the model")
        kept.append(log.joints(names))
    return kept, list(dict.fromkeys(notes))


def _check_radians(log: Log) -> None:
    """A URDF's equations hold only in radians, whoever made the log."""
    # The effort is not used, so a doubt about its unit does not matter.
    if doubts := [doubt for doubt in log.doubts if not doubt.startswith("its effort")]:
        raise InputError(f"{log.source}: {doubts[0]}. Without a URDF, any unit will do")
    largest = np.abs(log.position[np.isfinite(log.position)]).max(initial=0.0)
    if largest > MOST_RADIANS and not log.format:  # a reader would have had its doubts
        raise InputError(
            f"{log.source}: its positions reach {largest:.3g}, and a URDF needs radians; "
            "convert them, or leave the URDF out"
        )
