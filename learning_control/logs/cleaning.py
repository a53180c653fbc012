"""The repair of a log's faults, which leaves stretches of evenly sampled motion."""

import math
from dataclasses import asdict, dataclass
from itertools import pairwise, permutations

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.encoders import (
    distance_from_chord,
    glitch_rows,
    jumps,
    stamp_fractions,
    unwrapped,
)
from learning_control.logs.log import Log

# Times in units of the log's usual step.
_GAP_STEPS = 5.5  # up to four lost rows are interpolated, and a longer pause splits the log
_RESTART_STEPS = 20  # messages overtake each other by less, so the clock was set back
_JITTER_STEPS = 0.1  # a stamp that is off by more counts as jittered
_ROUNDING_STEPS = 1e-3  # a stamp that is off by less shows only the rounding of seconds since 1970

_FEWEST_ROWS = 5  # of a stretch, as a difference of fourth order needs
_ROWS_WITH_COMMAND = 0.95  # only some learners use the command, so it may cost only few rows
_LARGEST_NOISE_GAIN = 3.0  # of a cubic interpolation; on even stamps it is at most 1.7


@dataclass
class Repairs:
    """How often each fault of a log was mended.

    Attributes:
        incomplete_rows: Rows dropped for a value that is missing or not finite.
        repeated_stamps: Rows dropped because the row before has the same time.
        rows_out_of_order: Rows that were sorted into their place.
        jittered_stamps: Steps more than a tenth off a whole number of the usual one.
        gaps: Pauses, restarts of the clock and jumps of a position, at which the log was split.
        wrapped_angles: Steps of a full turn that were taken out.
        encoder_glitches: Single wild positions that were dropped.
        stray_rows: Rows dropped because they lie between gaps, in stretches too short to use.
        unusable_rates: Columns of velocity or acceleration that were empty or did not fit the
            positions, and were derived.
    """

    incomplete_rows: int = 0
    repeated_stamps: int = 0
    rows_out_of_order: int = 0
    jittered_stamps: int = 0
    gaps: int = 0
    wrapped_angles: int = 0
    encoder_glitches: int = 0
    stray_rows: int = 0
    unusable_rates: int = 0

    def counts(self) -> dict[str, int]:
        """The counts that are not zero, by name."""
        return {name: count for name, count in asdict(self).items() if count}

    def __str__(self) -> str:
        counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in self.counts().items()]
        return ", ".join(counts) or "nothing to mend"


def clean(log: Log, bridge_gaps: bool = False) -> tuple[list[Log], Repairs]:
    """Mend a log and resample it evenly, without smoothing it.

    Args:
        log: It must have time.
        bridge_gaps: Whether to interpolate across gaps, which gives the one stretch that a
            demonstration needs.

    Returns:
        The stretches, which are finite and have continuous angles, and what was mended.

    Raises:
        InputError: The log has no time, or too little is left of it.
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
    """Drop the rows that lack a value, and count them in `repairs`.

    A quantity that most rows lack is dropped in their place.
    """
    complete = np.ones(len(log), dtype=bool) if log.time is None else np.isfinite(log.time)
    for name, values in log.quantities.items():
        known = np.isfinite(values).all(axis=1)
        if name == "position" or (complete & known).sum() >= complete.sum() / 2:
            complete &= known
            continue
        log = log.replace(**{name: None})
        if name in ("velocity", "acceleration"):
            repairs.unusable_rates += len(log.names)
    if log.command is not None:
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
    """Sort a log, unwrap its angles, drop its glitches, and cut it at gaps and jumps.

    Args:
        log: It must have time, and only finite values.
        repairs: Where to count what is mended.

    Returns:
        The pieces, which keep their own stamps.
    """
    if not np.diff(np.asarray(log.time)).any():
        return [log.rows(slice(1))]
    log = _in_order(log, repairs)
    log = log.replace(position=np.asfortranarray(log.position))  # it is searched joint by joint
    repairs.jittered_stamps = _count_jittered(np.asarray(log.time))
    log = _unwrapped(log, repairs)
    step = usual_step(np.asarray(restamped(log).time))
    log = _without_glitches(log, repairs)
    steps = np.diff(np.asarray(log.time))
    cuts = np.flatnonzero((steps <= 0) | (steps > _GAP_STEPS * step) | jumps(log.position)) + 1
    repairs.gaps = len(cuts)
    return [log.rows(slice(first, end)) for first, end in pairwise([0, *cuts, len(log)])]


def _count_jittered(time: Array) -> int:
    steps = np.diff(time) / usual_step(time)
    is_jittered = (np.abs(steps - steps.round()) > _JITTER_STEPS) & (np.abs(steps) <= _GAP_STEPS)
    return int(is_jittered.sum())


def _unwrapped(log: Log, repairs: Repairs) -> Log:
    """`log` with continuous angles. The commands of those that wrapped move to the same turn."""
    position, repairs.wrapped_angles = unwrapped(log.position)
    if repairs.wrapped_angles and log.command is not None:
        has_wrapped = (position != log.position).any(axis=0)
        turns = np.where(has_wrapped, np.round((position - log.command) / math.tau), 0.0)
        log = log.replace(command=log.command + math.tau * turns)
    return log.replace(position=position)


def _in_order(log: Log, repairs: Repairs) -> Log:
    """Sort rows that overtook each other, and drop repeated stamps. A clock's restart stays."""
    time = np.asarray(log.time)
    steps = np.diff(time)
    if (steps > 0).all():
        return log
    restarts = steps < -_RESTART_STEPS * usual_step(time)
    repairs.rows_out_of_order = int(((steps < 0) & ~restarts).sum())
    restarts_before = np.r_[0, np.cumsum(restarts)]
    order = np.lexsort((time, restarts_before))
    fresh = np.r_[True, np.diff(time[order]) != 0]
    repairs.repeated_stamps = int((~fresh).sum())
    return log.rows(order[fresh])


def _without_glitches(log: Log, repairs: Repairs) -> Log:
    rows = glitch_rows(np.asarray(log.time), log.position)
    if not len(rows):
        return log
    repairs.encoder_glitches = len(rows)
    keep = np.ones(len(log), dtype=bool)
    # A driver's velocity is a difference of positions, so the neighbours are spoilt too.
    spoilt = [0] if log.velocity is None else [-1, 0, 1]
    keep[np.add.outer(rows, spoilt)] = False
    return log.rows(keep)


def _bridged(pieces: list[Log]) -> Log:
    """The pieces as one motion, but for a stray row whose stamp is far from all others."""
    main = [piece for piece in pieces if len(piece) > 1] or pieces
    first, last = np.asarray(main[0].time)[0], np.asarray(main[-1].time)[-1]
    log = Log.joined(pieces)
    time = np.asarray(log.time)
    duration = last - first
    log = log.rows((first - duration <= time) & (time <= last + duration))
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
    # Jitter does not add up, so stamps that stray by over 1% of the log show lost rows or pauses.
    if stray_steps > min(_RESTART_STEPS, 0.5 + 0.01 * len(log)):
        return log
    is_uneven = stray_steps > _ROUNDING_STEPS
    if is_uneven and _roughness(log, stamp_fractions(time)) < _roughness(log, 0.5):
        return log
    return log.replace(time=even)


def _roughness(log: Log, share: Array | float) -> float:
    """The squared distances of all rows from the lines between their neighbours, at `share`."""
    distances = (distance_from_chord(angle, share) for angle in log.position.T)
    return float(sum(np.square(of_joint).sum() for of_joint in distances))


def evenly_sampled(log: Log, step: float) -> Log:
    """`log`, whose time rises, with rows about `step` s apart from its first stamp to its last."""
    time = np.asarray(log.time)
    elapsed = time - time[0]
    grid = np.linspace(0, elapsed[-1], max(2, round(elapsed[-1] / step) + 1))
    if np.abs(elapsed - np.linspace(0, elapsed[-1], len(log))).max() < _ROUNDING_STEPS * step:
        return log
    rows, weights = _interpolation(elapsed, grid)
    resampled = {
        name: np.array([(column[rows] * weights).sum(axis=0) for column in values.T]).T
        for name, values in log.signals.items()
    }
    return log.replace(time=time[0] + grid, **resampled)


def _interpolation(time: Array, grid: Array) -> tuple[Array, Array]:
    """The rows and their weights, each (4, grid), of the cubic through the nearest four rows.

    Straight lines would put noise into a second derivative. They serve only where the four stamps
    are so uneven that a cubic would amplify the noise of the rows.
    """
    left = (np.searchsorted(time, grid, side="right") - 1).clip(0, len(time) - 2)
    points = min(4, len(time))
    rows = (left - 1).clip(0, len(time) - points) + np.arange(points)[:, None]
    stamps = time[rows]
    cubic = np.ones(rows.shape)  # Lagrange's basis polynomials
    for one, other in permutations(range(points), 2):
        cubic[one] *= (grid - stamps[other]) / (stamps[one] - stamps[other])
    share = (grid - time[left]) / (time[left + 1] - time[left])
    straight = np.select([rows == left, rows == left + 1], [1 - share, share])
    return rows, np.where(np.abs(cubic).sum(axis=0) > _LARGEST_NOISE_GAIN, straight, cubic)
