"""From a log as it was recorded to rows that a model can learn from."""

import math
from dataclasses import dataclass

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.cleaning import Repairs, clean, complete_rows, mended_pieces
from learning_control.logs.log import Log
from learning_control.logs.smoothing import choose_cutoff, derivative, lowpass, step_of

_RATES = {"velocity": "position", "acceleration": "velocity"}  # each is the derivative of the other
_VELOCITY_TOLERANCE = 0.5  # of the distance moved; a driver's filter or delay leaves far less
_NOTABLE_CHANGE = 0.01  # rad or rad/s; a rate that stays zero over more was never filled in
# The velocity is compared with the positions over windows that are long enough to outweigh noise.
_WINDOW_ROWS = 20
_MOST_WINDOWS = 5000


@dataclass(frozen=True)
class Prepared:
    """The result of `prepare`.

    Attributes:
        stretches: Unbroken, finite motion, each with velocity and acceleration.
        repairs: What was mended.
        cutoff: That of the low-pass filter in Hz; infinity if nothing was smoothed.
    """

    stretches: list[Log]
    repairs: Repairs
    cutoff: float

    def joined(self) -> Log:
        """All stretches as one log, one after the other."""
        return Log.joined(self.stretches)


def prepare(log: Log, cutoff: float | None = None) -> Prepared:
    """Clean a log, derive the rates that it lacks, and smooth motion and effort alike, without lag.

    A log that has velocity and acceleration is neither resampled nor smoothed, unless it has time
    and a `cutoff` is given.

    Args:
        log: As it was read.
        cutoff: Of the low-pass filter, in Hz. None chooses it from the data, and infinity smooths
            nothing.

    Raises:
        InputError: Rates must be derived and it has no time, or it has too little unbroken motion.
    """
    if cutoff is not None and not cutoff > 0:
        raise InputError(f"a cutoff of {cutoff} Hz would leave nothing; give one above 0")
    first_repairs = Repairs()
    log = _without_unfilled_rates(complete_rows(log, first_repairs), first_repairs)
    if log.velocity is not None and log.acceleration is not None:
        if log.time is None or not np.diff(log.time).any():
            return Prepared([log], first_repairs, math.inf)
        if cutoff is None:
            return Prepared(mended_pieces(log, first_repairs), first_repairs, math.inf)
    stretches, repairs = clean(log)
    repairs.incomplete_rows = first_repairs.incomplete_rows
    repairs.unusable_rates = first_repairs.unusable_rates
    if _velocity_contradicts_position(max(stretches, key=len)):
        stretches = [stretch.replace(velocity=None, acceleration=None) for stretch in stretches]
        repairs.unusable_rates += len(log.names)
    cutoff = cutoff or choose_cutoff(max(stretches, key=len))
    smoothed = [_smoothed(stretch, cutoff) for stretch in stretches]
    kept = [stretch for stretch in smoothed if len(stretch)]
    if not kept:
        raise InputError(
            f"{log.source}: has no unbroken motion of {2 / cutoff:.2g} s, which smoothing at "
            f"{cutoff:.3g} Hz needs; record for longer"
        )
    for before, after in zip(stretches, smoothed, strict=True):
        if not len(after):
            repairs.stray_rows += len(before)
    return Prepared(kept, repairs, cutoff)


def _without_unfilled_rates(log: Log, repairs: Repairs) -> Log:
    """`log` without a rate that its driver has filled with zeros for a joint that moves."""
    if log.time is None:  # then it could not be derived
        return log
    for rate, integral in _RATES.items():
        if (values := getattr(log, rate)) is None:
            continue
        motion = log.quantities.get(integral, log.position)
        is_unfilled = (np.ptp(motion, axis=0) > _NOTABLE_CHANGE) & ~values.any(axis=0)
        if is_unfilled.any():
            log = log.replace(**{rate: None})
            repairs.unusable_rates += len(log.names)
    return log


def _velocity_contradicts_position(stretch: Log) -> bool:
    """Whether the velocity fails to add up to the positions, as `qd` does if it means desired."""
    span = min(_WINDOW_ROWS, len(stretch) // _WINDOW_ROWS)
    if stretch.velocity is None or not span:
        return False
    first = np.arange(0, len(stretch) - span, len(stretch) // _MOST_WINDOWS + 1)
    moved = stretch.position[first + span] - stretch.position[first]
    windows = stretch.velocity[np.add.outer(first, np.arange(span + 1))]
    integral = (windows[:, 1:] + windows[:, :-1]).sum(axis=1) * step_of(stretch) / 2  # trapezoids
    return bool(np.linalg.norm(integral - moved) > _VELOCITY_TOLERANCE * np.linalg.norm(moved))


def _smoothed(stretch: Log, cutoff: float) -> Log:
    """`stretch` filtered and with all rates, but without its ends. No rows may be left."""
    step = step_of(stretch)
    # Neither the filter nor a difference can see past the ends.
    unsettled = math.ceil(1 / (cutoff * step))
    if len(stretch) <= 2 * unsettled:
        return stretch.rows(slice(0))
    fields = {name: lowpass(values, step, cutoff) for name, values in stretch.signals.items()}
    for rate, integral in _RATES.items():
        if rate not in fields:
            fields[rate] = derivative(fields[integral], step)
    return stretch.replace(**fields).rows(slice(unsettled, len(stretch) - unsettled))
