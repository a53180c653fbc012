"""Mending a log's faults, counting them, and cutting it into evenly sampled stretches."""

import math
from dataclasses import asdict, dataclass
from itertools import pairwise, permutations

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.encoders import glitch_rows, jumps, off_line, shares, unwrapped
from learning_control.logs.log import Log

_GAP_STEPS = 5.5
_RESTART_STEPS = 20
_FEWEST_ROWS = 5
_ROWS_WITH_COMMAND = 0.95


@dataclass
class Repairs:
    incomplete_rows: int = 0
    """Dropped for a value that is missing or not finite."""
    repeated_stamps: int = 0
    """Rows dropped because the row before has the same time."""
    rows_out_of_order: int = 0
    jittered_stamps: int = 0
    """Steps more than a tenth off a whole number of the usual one."""
    gaps: int = 0
    """Pauses, restarts of the clock and jumps of a position, at which the log was split."""
    wrapped_angles: int = 0
    encoder_glitches: int = 0
    stray_rows: int = 0
    """Dropped because they lie between gaps in stretches too short to use."""
    unusable_rates: int = 0
    """Columns of velocity or acceleration that were empty or did not fit, and were derived."""

    def counts(self) -> dict[str, int]:
        """The counts that are not zero."""
        return {name: count for name, count in asdict(self).items() if count}

    def __str__(self) -> str:
        counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in self.counts().items()]
        return ", ".join(counts) or "nothing to mend"


def clean(log: Log, bridge_gaps: bool = False) -> tuple[list[Log], Repairs]:
    """Finite, evenly sampled stretches with continuous angles, unsmoothed, and what was mended.

    With `bridge_gaps` there is one stretch, as a demonstration needs, and gaps are interpolated.
    """
    repairs = Repairs()
    log = complete_rows(log, repairs)
    if log.time is None:
        raise InputError(f"{log.source}: has no time; name its column time, or give --rate")
    pieces = mended_pieces(log, repairs)
    usable = [piece for piece in pieces if len(piece) >= _FEWEST_ROWS]
    if bridge_gaps:
        usable = [_bridged(pieces)]
    repairs.stray_rows = sum(map(len, pieces)) - sum(map(len, usable))
    if not usable or len(usable[0]) < 2 or repairs.stray_rows > len(log) / 2:
        raise InputError(
            f"{log.source}: has too few rows, or its time stands still or leaps about; "
            "record for longer, or give --rate"
        )
    step = usual_step(np.asarray(max(usable, key=len).time))
    return [evenly_sampled(restamped(piece), step) for piece in usable], repairs


def complete_rows(log: Log, repairs: Repairs) -> Log:
    """Drop the rows that lack a value, but rather a whole quantity that most rows lack."""
    complete = np.ones(len(log), dtype=bool) if log.time is None else np.isfinite(log.time)
    for name, values in log.quantities.items():
        known = np.isfinite(values).all(axis=1)
        if name != "position" and 2 * (complete & known).sum() < complete.sum():
            log = log.replace(**{name: None})
            repairs.unusable_rates += len(log.names) * (name != "effort")
        else:
            complete &= known
    if log.command is not None:  # only some learners use it, so it may cost few rows
        known = np.isfinite(log.command).all(axis=1)
        if (complete & known).sum() >= _ROWS_WITH_COMMAND * complete.sum():
            complete &= known
        else:
            log = log.replace(command=None)
    if not complete.any():
        raise InputError(
            f"{log.source}: no row has a value for every joint; pick some with --joints"
        )
    repairs.incomplete_rows += int((~complete).sum())
    return log if complete.all() else log.rows(complete)


def mended_pieces(log: Log, repairs: Repairs) -> list[Log]:
    """A finite log with time: in order, unwrapped, without glitches, and cut at gaps and jumps."""
    if not np.diff(np.asarray(log.time)).any():
        return [log.rows(slice(1))]
    log = _in_order(log, repairs)
    log = log.replace(position=np.asfortranarray(log.position))  # it is searched joint by joint
    beats = np.diff(np.asarray(log.time)) / usual_step(np.asarray(log.time))
    is_jittered = (np.abs(beats - beats.round()) > 0.1) & (np.abs(beats) <= _GAP_STEPS)
    repairs.jittered_stamps = int(is_jittered.sum())
    position, repairs.wrapped_angles = unwrapped(log.position)
    if repairs.wrapped_angles and log.command is not None:
        turns = np.round((position - log.command) / math.tau)
        turns *= (position != log.position).any(axis=0)
        log = log.replace(command=log.command + math.tau * turns)
    log = log.replace(position=position)
    step = usual_step(np.asarray(restamped(log).time))
    log = _unglitched(log, repairs)
    steps = np.diff(np.asarray(log.time))
    cuts = np.flatnonzero((steps <= 0) | (steps > _GAP_STEPS * step) | jumps(log.position)) + 1
    repairs.gaps = len(cuts)
    return [log.rows(slice(first, end)) for first, end in pairwise([0, *cuts, len(log)])]


def _in_order(log: Log, repairs: Repairs) -> Log:
    """Sort rows that overtook each other, and drop repeated stamps. A clock's restart stays."""
    time = np.asarray(log.time)
    steps = np.diff(time)
    if (steps > 0).all():
        return log
    restarts = steps < -_RESTART_STEPS * usual_step(time)
    repairs.rows_out_of_order = int(((steps < 0) & ~restarts).sum())
    order = np.lexsort((time, np.r_[0, np.cumsum(restarts)]))
    fresh = np.r_[True, np.diff(time[order]) != 0]
    repairs.repeated_stamps = int((~fresh).sum())
    return log.rows(order[fresh])


def _unglitched(log: Log, repairs: Repairs) -> Log:
    rows = glitch_rows(np.asarray(log.time), log.position)
    if not len(rows):
        return log
    repairs.encoder_glitches = len(rows)
    keep = np.ones(len(log), dtype=bool)
    # A driver's velocity is a difference of positions, so the neighbours are spoilt too.
    keep[np.add.outer(rows, [0] if log.velocity is None else [-1, 0, 1])] = False
    return log.rows(keep)


def _bridged(pieces: list[Log]) -> Log:
    """The pieces as one motion, but for a stray row whose stamp is far from all others."""
    main = [piece for piece in pieces if len(piece) > 1] or pieces
    first, last = np.asarray(main[0].time)[0], np.asarray(main[-1].time)[-1]
    log = Log.joined(pieces)
    time = np.asarray(log.time)
    log = log.rows((2 * first - last <= time) & (time <= 2 * last - first))
    if last < first or (np.diff(np.asarray(log.time)) <= 0).any():
        raise InputError(f"{log.source}: its clock starts again midway; pick one run with --rows")
    return log


def usual_step(time: Array) -> float:
    """The median step, in s, between stamps that differ."""
    steps = np.abs(np.diff(time))
    return float(np.median(steps[steps > 0]))


def restamped(log: Log) -> Log:
    """`log` with even stamps, if the rows were taken evenly and only their stamps jitter.

    That is so where the positions lie on a smoother curve by row number than by stamp.
    """
    time = np.asarray(log.time)
    if len(log) < 3 or not (np.diff(time) > 0).all():
        return log
    even = np.linspace(time[0], time[-1], len(log))
    stray_steps = np.abs(even - time).max() / (even[1] - even[0])
    if stray_steps > min(20, 0.5 + 0.01 * len(log)):
        return log
    if stray_steps > 1e-3:  # below that, it is the rounding of seconds since 1970
        by_row, by_stamp = (
            sum(np.square(off_line(angle, share)).sum() for angle in log.position.T)
            for share in (0.5, shares(time))
        )
        if by_stamp < by_row:
            return log
    return log.replace(time=even)


def evenly_sampled(log: Log, step: float) -> Log:
    """`log`, whose time rises, at about `step` from its first stamp to its last."""
    time = np.asarray(log.time)
    elapsed = time - time[0]
    grid = np.linspace(0, elapsed[-1], max(2, round(elapsed[-1] / step) + 1))
    if np.abs(elapsed - np.linspace(0, elapsed[-1], len(log))).max() < 1e-3 * step:
        return log
    rows, weights = _interpolation(elapsed, grid)
    resampled = {
        name: np.array([(column[rows] * weights).sum(axis=0) for column in values.T]).T
        for name, values in log.signals.items()
    }
    return log.replace(time=time[0] + grid, **resampled)


def _interpolation(time: Array, grid: Array) -> tuple[Array, Array]:
    """(rows, weights), each (4, grid): the cubic through the nearest four rows.

    Straight lines would put noise into a second derivative. They serve only where the four stamps
    are so uneven that a cubic would amplify the noise of the rows.
    """
    left = (np.searchsorted(time, grid, side="right") - 1).clip(0, len(time) - 2)
    order = min(4, len(time))
    rows = (left - 1).clip(0, len(time) - order) + np.arange(order)[:, None]
    stamps = time[rows]
    weights = np.ones(rows.shape)
    for one, other in permutations(range(order), 2):
        weights[one] *= (grid - stamps[other]) / (stamps[one] - stamps[other])
    share = (grid - time[left]) / (time[left + 1] - time[left])
    straight = (rows == left) * (1 - share) + (rows == left + 1) * share
    return rows, np.where(np.abs(weights).sum(axis=0) > 3, straight, weights)
